// Transposes blocks: for loading, for storing and for packing.
#pragma once

#include "simd/lanes.hpp"

namespace linclass {
namespace {

/// At most kLines lines of at most kLength elements. `width` elements of each result are written.
template <int kLines, int kLength, class T>
LINCLASS_INLINE void turn_square(Block<const T> from, Index lines, Index length, Block<T> to,
                                 Index width, Prefetcher& ahead) {
  Vec<T> square[kLanes<T>];
  const T* source = from.data;
  LINCLASS_UNROLL
  for (int i = 0; i < kLanes<T>; ++i, source = stepped(source, from.stride)) {
    square[i] = Vec<T>{};
    if (i >= kLines || i >= lines) continue;
    if (i % (kCacheLine / kSizeOf<T> / kLength) == 0) ahead.step();
    square[i] =
        held(kLength < kLanes<T> / 2 ? load_first(source, length) : load_up_to(source, length));
  }
  transpose<Unzip, kLanes<T>>(square);
  T* result = to.data;
  LINCLASS_UNROLL
  for (int i = 0; i < kLength; ++i, result = stepped(result, to.stride)) {
    if (i < length) store_up_to(result, square[i], width);
  }
}

/// For whole vectors of short lines without gaps: one load takes several of them.
template <int kLength, class T>
LINCLASS_INLINE void turn_records(const T* from, Index lines, Index length, Block<T> to,
                                  Prefetcher& ahead) {
  constexpr int kPerVector = kLanes<T> / kLength;
  const Ints<T> spread =
      lane_numbers<T>() / kLength * static_cast<IntFor<T>>(length) + lane_numbers<T>() % kLength;
  const Index step = kPerVector * length;
  for (Index first = 0; first < lines; first += kLanes<T>) {
    Vec<T> fields[kLength];
    LINCLASS_UNROLL
    for (int i = 0; i < kLength; ++i, from = stepped(from, step)) {
      if (i % (kCacheLine / kVectorBytes) == 0) ahead.step();
      fields[i] = length == kLength ? held(load(from)) : permute(load_first(from, step), spread);
    }
    transpose<Deal, kLength>(fields);
    T* result = to.data + first;
    LINCLASS_UNROLL
    for (int i = 0; i < kLength; ++i, result = stepped(result, to.stride)) {
      if (i <= kLength / 2 || i < length) store(result, fields[i]);
    }
  }
}

/// For whole vectors of lines, where a vector has two 128-bit parts. Loading the parts from two
/// lines spares every shuffle across them, which costs several times one within them. Half a vector
/// is read from each line, however short.
template <class T>
LINCLASS_INLINE void turn_by_halves(Block<const T> from, Index lines, Index length, Block<T> to,
                                    Prefetcher& ahead) {
  constexpr int kHalf = kLanes<T> / 2;
  const auto turn_strip = [&](Index first, Index at, Index count) LINCLASS_INLINE_LAMBDA {
    Vec<T> strip[kHalf];
    const T* source = from[first] + at;
    LINCLASS_UNROLL
    for (int i = 0; i < kHalf; ++i, source = stepped(source, from.stride)) {
      if (i % 2 == 0) ahead.step();
      strip[i] = load_halves(source, source + kHalf * from.stride);
    }
    transpose<Unzip, kHalf>(strip);
    T* result = to[at] + first;
    LINCLASS_UNROLL
    for (int i = 0; i < kHalf; ++i, result = stepped(result, to.stride)) {
      if (i < count) store(result, strip[i]);
    }
  };
  if (length <= kHalf) {
    for (Index first = 0; first < lines; first += kLanes<T>) turn_strip(first, 0, length);
    return;
  }
  for (Index first = 0; first < lines; first += kLanes<T>) {
    for (Index at = 0; at < length - kHalf; at += kHalf) turn_strip(first, at, kHalf);
    turn_strip(first, length - kHalf, kHalf);
  }
}

/// The other way, which compilers vectorise.
template <int kLines, class T>
LINCLASS_INLINE void interleave(Block<const T> from, Index length, T* __restrict to) {
  for (Index j = 0; j < length; ++j) {
    LINCLASS_UNROLL
    for (int i = 0; i < kLines; ++i) to[j * kLines + i] = from[i][j];
  }
}

/// Calls `body` with the smallest power of two, from 2 to the lanes, that reaches `count`.
template <class T, int kSize = 2, class Body>
LINCLASS_INLINE void with_square_side(Index count, Body body) {
  if constexpr (kSize < kLanes<T>) {
    if (count > kSize) return with_square_side<T, 2 * kSize>(count, body);
  }
  body(Constant<kSize>{});
}

/// to[j][i] = from[i][j]. If to.stride has room for whole vectors, they are filled up with zeros;
/// if not, it must equal `lines`. The prefetcher takes about a step for each cache line.
template <class T>
LINCLASS_NOINLINE void turn(Block<const T> from, Index lines, Index length, Block<T> to,
                            Prefetcher& prefetcher) {
  constexpr int kSide = kLanes<T>;
  if (kSide > 4 && lines <= 4 && to.stride == lines) {
    return with_constant<4>(lines, [&](auto count) LINCLASS_INLINE_LAMBDA {
      interleave<count()>(from, length, to.data);
    });
  }
  Prefetcher ahead = prefetcher;
  Index first_line = 0;
  if constexpr (kVectorBytes == 32) {
    // Three floats may be read on into the next line, so the last is left to the squares.
    const bool reads_on = length == 3 && from.stride == 3;
    if (2 * length >= kSide || reads_on) {
      first_line = (2 * length >= kSide ? lines : lines - 1) / kSide * kSide;
      turn_by_halves(from, first_line, length, to, ahead);
      prefetcher = ahead;
      if (first_line == lines) return;
    }
  }
  const Index whole_lines = lines / kSide * kSide;
  const Index whole_length = length / kSide * kSide;
  for (Index i = first_line; i < whole_lines; i += kSide) {
    for (Index j = 0; j < whole_length; j += kSide) {
      turn_square<kSide, kSide>(from.from(i, j), kSide, kSide, to.from(j, i), kSide, ahead);
    }
  }
  if (const Index rest = length - whole_length; rest > 0) {
    with_square_side<T>(rest, [&](auto side) {
      if constexpr (side() < kSide) {
        if (from.stride == rest && length == rest && rest > 1)
          return turn_records<side()>(from[first_line], whole_lines - first_line, rest,
                                      to.from(0, first_line), ahead);
      }
      for (Index i = first_line; i < whole_lines; i += kSide) {
        turn_square<kSide, side()>(from.from(i, whole_length), kSide, rest % kSide,
                                   to.from(whole_length, i), kSide, ahead);
      }
    });
  }
  prefetcher = ahead;
  const Index rest = lines - whole_lines;
  if (rest == 0) return;
  const Index width = to.stride >= whole_lines + kSide ? kSide : rest;
  Index j = 0;
  if (width == kSide || whole_lines == 0) {
    // Where results are packed tight, each whole vector is mended by the next one.
    const Index end = width == kSide ? whole_length : whole_length - kSide;
    with_square_side<T>(rest, [&](auto side) {
      for (; j < end; j += kSide) {
        turn_square<side(), kSide>(from.from(whole_lines, j), rest, kSide, to.from(j, whole_lines),
                                   kSide, ahead);
      }
    });
  }
  for (; j < length; j += kSide) {
    turn_square<kSide, kSide>(from.from(whole_lines, j), rest, length - j, to.from(j, whole_lines),
                              width, ahead);
  }
}

template <class T>
void turn(Block<const T> from, Index lines, Index length, Block<T> to) {
  Prefetcher idle;
  turn(from, lines, length, to, idle);
}

}  // namespace
}  // namespace linclass
