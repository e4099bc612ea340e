// Step one of a call: a block of the input as arrays of T, in place wherever it already is one.
#pragma once

#include "kernels/turn.hpp"
#include "simd/widen.hpp"

namespace linclass {
namespace {

template <class Stored, class Step, class T>
LINCLASS_INLINE void convert_line(const char* from, Step step, bool byte_swapped, Index count,
                                  T* __restrict to) {
  for (Index i = 0; i < count; ++i)
    to[i] = static_cast<T>(read<Stored>(from + i * step, byte_swapped));
}

/// Converts `count` values of each of `lines` lines, which start `spacing` bytes apart. Only 64-bit
/// integers round here, and what is read as float for the word screen or a narrowed model.
template <class T>
LINCLASS_NOINLINE void convert(const Line& from, Index count, Index lines, Index spacing,
                               Block<T> block) {
  const char* start = address_of(from);
  const Index stride = from.stride;
  // The compiler vectorises the other types, and leaves a long scalar tail.
  if (count >= kLanes<T> && is_loadable(from, spacing, kSizeOf<T>)) {
    return with_loadable_type<T>(from.type, [&](auto stored) LINCLASS_INLINE_LAMBDA {
      const auto source = block_of<decltype(stored)>(from, spacing);
      const Index last = count - kLanes<T>;
      for (Index line = 0; line < lines; ++line) {
        for (Index at = 0; at < last; at += kLanes<T>)
          store(block[line] + at, held(load_as<T>(source[line] + at)));
        store(block[line] + last, load_as<T>(source[line] + last));
      }
    });
  }
  with_stored_type(from.type, [&](auto stored) {
    using Stored = decltype(stored);
    const auto run = [&](auto step, bool byte_swapped) LINCLASS_INLINE_LAMBDA {
      for (Index line = 0; line < lines; ++line) {
        convert_line<Stored>(start + line * spacing, step, byte_swapped, count, block[line]);
      }
    };
    if constexpr (sizeof(Stored) > 1) {
      if (from.byte_swapped) return run(stride, true);
    }
    // A constant stride lets the compiler use vectors.
    if (stride == kSizeOf<Stored>) return run(Constant<sizeof(Stored)>{}, false);
    if (stride == 2 * kSizeOf<Stored>) return run(Constant<2 * sizeof(Stored)>{}, false);
    run(stride, false);
  });
}

template <class T>
LINCLASS_INLINE void convert(const Line& from, Index count, T* to) {
  convert<T>(from, count, 1, 0, {to, 0});
}

template <class T>
LINCLASS_INLINE const T* load_line(const Line& line, Index count, T* buffer) {
  if (is_array_of<T>(line)) return static_cast<const T*>(line.data);
  convert(line, count, buffer);
  return buffer;
}

template <class T>
LINCLASS_INLINE const T* load_row(const Input& input, Index row, Span features, T* buffer) {
  if (input.layout == Layout::dense) {
    return load_line(advanced(row_of(input, row), features.first), features.count, buffer);
  }
  for (Index i = 0; i < features.count; ++i) {
    convert(advanced(input.columns[features.first + i], row), 1, buffer + i);
  }
  return buffer;
}

/// Fetches rows like `rows`, but `lead` bytes further on, if the rows lie close together.
inline Prefetcher rows_ahead(const Input& input, Span rows, Index lead, Index steps) {
  const bool close = input.layout == Layout::dense && input.row_stride > 0 &&
                     input.row_stride <= 2 * input.features * input.values.stride &&
                     !is_column_major(input);
  if (!close) return {};
  return {row_of(input, rows.first).data, lead, rows.count * input.row_stride, steps};
}

/// Far enough ahead to hide the memory's latency, and near enough to stay in the first cache.
constexpr Index kPrefetchLead = 8192;

inline Prefetcher following_rows(const Input& input, Span rows, Index steps) {
  if (rows.end() == input.rows) return {};
  return rows_ahead(input, rows, std::max(kPrefetchLead, rows.count * input.row_stride), steps);
}

/// How far ahead to fetch when `together` columns are read in place. Short ones end before
/// fetching along them can help, so the next group is fetched instead.
inline Index column_lead(const Input& input, Index together) {
  const Index length = input.values.stride;
  if (!has_gapless_columns(input)) return 8 * kCacheLine;
  const bool from_memory = input.features * length > Index{32} << 20;
  return length <= (from_memory ? 8000 : 1200) ? together * length : 8 * kCacheLine;
}

/// No data if they would have to be converted.
template <class T>
LINCLASS_INLINE Block<const T> rows_in_place(const Input& input, Span rows) {
  if (!has_rows_of<T>(input)) return {};
  return {static_cast<const T*>(row_of(input, rows.first).data), input.row_stride / kSizeOf<T>};
}

/// A block of a dense input, along its rows.
template <class T>
Block<const T> rows_as_stored(const Input& input, Span rows, Span features, T* buffer) {
  if (has_rows_of<T>(input)) return rows_in_place<T>(input, rows).from(0, features.first);
  const Line first = advanced(row_of(input, rows.first), features.first);
  if (input.row_stride == features.count * first.stride && features.count < 8 * kLanes<T>) {
    convert(first, rows.count * features.count, buffer);  // Short rows, as one long line.
    return {buffer, features.count};
  }
  const Block<T> block{buffer, padded<T>(features.count)};
  convert(first, features.count, rows.count, input.row_stride, block);
  return block;
}

/// Whether reading these columns to the end of a vector stays within the input.
template <class T>
LINCLASS_INLINE bool holds_whole_vectors(const Input& input, Span rows, Span features) {
  return rows.count % kLanes<T> == 0 ||
         (has_gapless_columns(input) &&
          (input.features - features.end()) * input.rows >= kLanes<T>);
}

/// Asks for as much of a column as is being read, further on.
LINCLASS_INLINE void fetch_along(const Line& line, Index count) {
  const Index bytes = count * line.stride;
  for (Index at = 0; at < bytes && line.stride <= kSizeOf<double>; at += kCacheLine) {
    prefetch(line.data, std::max(bytes, 16 * kCacheLine) + at);
  }
}

/// `to` has room for whole vectors.
template <class T>
LINCLASS_INLINE void copy_column(const Line& line, Index count, T* to) {
  fetch_along(line, count);
  if (!is_array_of<T>(line)) return convert(line, count, to);
  for_each_vector<T>(count, [&](Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
    store(to + at, held(fetch(static_cast<const T*>(line.data))));
  });
}

/// Where each column of a block starts: in place, or in the buffer if it had to be converted.
template <class T>
LINCLASS_NOINLINE void list_columns(const Input& input, Span rows, Span features, T* buffer,
                                    const T** list) {
  for (Index i = 0; i < features.count; ++i) {
    const Line line = advanced(input.columns[features.first + i], rows.first);
    list[i] = is_array_of<T>(line) ? static_cast<const T*>(line.data) : buffer;
    if (is_array_of<T>(line)) continue;
    copy_column(line, rows.count, buffer);
    buffer += padded<T>(rows.count);
  }
}

/// A block along its columns. With `whole_vectors`, each may be read to the end of a vector, where
/// the spare lanes hold zeros or other values of the input.
template <class T>
Block<const T> columns_as_stored(const Input& input, Span rows, Span features, bool whole_vectors,
                                 T* buffer) {
  const auto column = [&](Index i) {
    return advanced(column_of(input, features.first + i), rows.first);
  };
  const Index tail = whole_vectors ? rows.count % kLanes<T> : 0;
  if (input.layout == Layout::dense && is_array_of<T>(column(0)) &&
      (!whole_vectors || holds_whole_vectors<T>(input, rows, features)) &&
      input.values.stride % kSizeOf<T> == 0) {
    return {static_cast<const T*>(column(0).data), input.values.stride / kSizeOf<T>};
  }
  if (rows.count == input.rows && rows.count < 8 * kLanes<T> && has_gapless_columns(input)) {
    const Index count = rows.count * features.count;  // Short columns, as one long line.
    convert(column(0), count, buffer);
    if (tail != 0) std::fill_n(buffer + count, kLanes<T> - tail, T{0});
    return {buffer, rows.count};
  }
  const Block<T> block{buffer, padded<T>(rows.count)};
  for (Index i = 0; i < features.count && tail != 0; ++i)
    store(block[i] + rows.count - tail, Vec<T>{});
  const bool whole = rows.count == input.rows;  // Then nothing follows that could be prefetched.
  if (input.layout != Layout::dense || is_array_of<T>(column(0)) || (!whole && rows.count > 64)) {
    for (Index i = 0; i < features.count; ++i) copy_column(column(i), rows.count, block[i]);
    return block;
  }
  // Short parts are converted several at a time, since a call for each would be most of the work.
  const Index together = whole ? features.count : 8;
  for (Index first = 0; first < features.count; first += together) {
    const Span some = piece(first, together, features.count);
    for (Index i = first; i < some.end() && !whole; ++i) fetch_along(column(i), rows.count);
    convert(column(first), rows.count, some.count, input.values.stride, block.from(first));
  }
  return block;
}

/// The buffer holds load_buffer_size(rows, features) elements.
template <class T>
LINCLASS_INLINE Block<const T> load_rows(const Input& input, Span rows, Span features, T* buffer) {
  if (rows.count == 1) return {load_row(input, rows.first, features, buffer), 0};
  if (!is_column_major(input)) return rows_as_stored(input, rows, features, buffer);
  const Block<T> block{buffer, padded<T>(features.count)};
  const auto columns = columns_as_stored(input, rows, features, false, block[rows.count]);
  turn(columns, features.count, rows.count, block);
  return block;
}

/// Each column may be read to the end of a vector. The buffer is as for padded rows.
template <class T>
Block<const T> load_columns(const Input& input, Span rows, Span features, T* buffer,
                            Prefetcher& ahead) {
  if (is_column_major(input)) return columns_as_stored(input, rows, features, true, buffer);
  const Block<T> block{buffer, padded<T>(rows.count)};
  const auto stored = rows_as_stored(input, rows, features, block[features.count]);

  turn(stored, rows.count, features.count, block, ahead);
  return block;
}

}  // namespace
}  // namespace linclass
