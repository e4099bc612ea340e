// Vectors, and all that the compilers' vector extensions can say about them without intrinsics.
//
// An instruction set's header defines kVectorBytes, includes this, and adds:
//   kRegisters, kHasFma
//   multiply_add(a, b, c)     a * b + c, rounded once if kHasFma
//   larger(a, b), smaller     b if either is NaN
//   square_root(v)
//   not_less(a, b)            a bit for each lane where !(a < b), so NaN counts
//   load_first(p, n)          the first n <= lanes, then zeros; touches nothing beyond them
//   store_first(p, v, n)
//   load_halves(p, q)         only for vectors of 32 bytes: 16 bytes from each
//   load_widened(p)           an F64 from floats
//   load_float16(p)           an F32 from unaligned halves
//   load_bytes(p)             an I32 from unsigned bytes
//   permute(v, i)             v[i mod lanes]
//   store_low_bytes(p, v)     the lowest byte of each lane
#pragma once

namespace linclass {
namespace {

template <class E, int kBytes = kVectorBytes>
struct VectorOf {
  typedef E type __attribute__((vector_size(kBytes)));  // NOLINT(modernize-use-using)
};

template <class E>
using Vec = typename VectorOf<E>::type;
template <class T>
using Ints = Vec<IntFor<T>>;
template <class V>
using LaneOf = std::decay_t<decltype(std::declval<V>()[0])>;
template <class E>
constexpr int kLanes = kVectorBytes / sizeof(E);

/// If not zero, multiply_add keeps sums of E in a partial form, for this many steps (bytes.hpp).
template <class E>
constexpr int kPartialSteps = 0;

using F32 = Vec<float>;
using F64 = Vec<double>;
using I32 = Vec<std::int32_t>;
using I64 = Vec<std::int64_t>;

template <class E>
LINCLASS_INLINE Vec<E> load(const E* from) {
  Vec<E> v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <class E>
LINCLASS_INLINE void store(E* to, Vec<E> v) {
  // Unlike memcpy, this tells the compiler that only values of type E change.
  typedef Vec<E> Unaligned __attribute__((aligned(sizeof(E))));  // NOLINT(modernize-use-using)
  *reinterpret_cast<Unaligned*>(to) = v;
}

/// Keeps a loaded vector in a register. GCC would load it again for each use, and a load that
/// crosses a cache line costs double.
template <class V>
LINCLASS_INLINE V held(V v) {
#ifdef __x86_64__
  asm("" : "+v"(v));
#endif
  return v;
}

/// pointer + step, which the compiler may not rewrite. In an unrolled loop it would keep every
/// such address as its own variable, on the stack.
template <class E>
LINCLASS_INLINE E* stepped(E* pointer, Index step) {
  asm("" : "+r"(pointer));
  return pointer + step;
}

template <class E>
LINCLASS_INLINE Vec<E> splat(E value) {
  return value - Vec<E>{};
}

template <class E, int... kLane>
LINCLASS_INLINE Vec<E> lane_numbers(std::integer_sequence<int, kLane...> /*lanes*/) {
  return Vec<E>{kLane...};
}

template <class T>
LINCLASS_INLINE Ints<T> lane_numbers() {
  return lane_numbers<IntFor<T>>(std::make_integer_sequence<int, kLanes<T>>{});
}

template <class V>
LINCLASS_INLINE V absolute(V v) {
  using T = LaneOf<V>;
  return V(Ints<T>(v) & std::numeric_limits<IntFor<T>>::max());
}

template <class Pattern, class V, int... kLane>
LINCLASS_INLINE V shuffle(V a, V b, std::integer_sequence<int, kLane...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Pattern::source(kLane)...);
#else
  return __builtin_shuffle(a, b, Ints<LaneOf<V>>{Pattern::source(kLane)...});
#endif
}

/// Lane i of the result is lane Pattern::source(i) of a followed by b.
template <class Pattern, class V>
LINCLASS_INLINE V shuffle(V a, V b) {
  return shuffle<Pattern>(a, b, std::make_integer_sequence<int, kLanes<LaneOf<V>>>{});
}

}  // namespace
}  // namespace linclass
