// The primitives that 128-bit targets have no better instruction for, written lane by lane.
#pragma once

namespace linclass {
namespace {

template <class V>
LINCLASS_INLINE V larger(V a, V b) {
  return a > b ? a : b;
}

template <class V>
LINCLASS_INLINE V smaller(V a, V b) {
  return a < b ? a : b;
}

template <class V>
LINCLASS_INLINE V square_root(V v) {
  for (int i = 0; i < kLanes<LaneOf<V>>; ++i) v[i] = std::sqrt(v[i]);
  return v;
}

template <class T>
LINCLASS_INLINE Vec<T> load_first(const T* from, Index count) {
  Vec<T> v{};
  LINCLASS_UNROLL
  for (int i = 0; i < kLanes<T>; ++i) {
    if (i < count) v[i] = from[i];
  }
  return v;
}

template <class T>
LINCLASS_INLINE void store_first(T* to, Vec<T> v, Index count) {
  LINCLASS_UNROLL
  for (int i = 0; i < kLanes<T> - 1; ++i) {
    if (i < count) to[i] = v[i];
  }
}

LINCLASS_INLINE F64 load_widened(const float* from) { return F64{from[0], from[1]}; }

LINCLASS_INLINE I32 load_bytes(const char* from) {
  VectorOf<std::uint8_t, 4>::type bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return __builtin_convertvector(bytes, I32);
}

template <class V>
LINCLASS_INLINE V permute(V v, Ints<LaneOf<V>> lanes) {
  V picked{};
  for (int i = 0; i < kLanes<LaneOf<V>>; ++i) picked[i] = v[lanes[i] & (kLanes<LaneOf<V>> - 1)];
  return picked;
}

template <class I>
LINCLASS_INLINE void store_low_bytes(std::uint8_t* to, I v) {
  for (int i = 0; i < kLanes<LaneOf<I>>; ++i) to[i] = static_cast<std::uint8_t>(v[i]);
}

}  // namespace
}  // namespace linclass
