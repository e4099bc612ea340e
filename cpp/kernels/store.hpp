// Writes finished tiles into the caller's arrays.
#pragma once

#include "kernels/tile.hpp"
#include "kernels/turn.hpp"

namespace linclass {
namespace {

template <class T>
LINCLASS_INLINE void copy_line(const T* from, Index count, T* to) {
  for_each_vector<T>(count, [&](Index at, auto fetch) LINCLASS_INLINE_LAMBDA {
    store_up_to(to + at, fetch(from), count - at);
  });
}

/// How many of the first rows may be written in whole vectors. What one writes past its end is
/// mended by the next, which is cheaper than a partial store.
inline Index rows_with_room(Index rows, Index columns, Index lanes) {
  while (rows > 0 && lanes > 0) {
    lanes -= columns;
    --rows;
  }
  return rows;
}

/// `columns` values for each row of the tile, row by row.
template <class T>
void store_tile(const Tile<T>& tile, Index columns, T* out) {
  if (!tile.lanes_along_rows) {
    const Block<T> scores = tile.scores;
    const Index rows = tile.rows.count;
    Index row = 0;
    for (const Index roomy = rows_with_room(rows, columns, kLanes<T>); row < roomy; ++row) {
      for (Index at = 0; at < columns; at += kLanes<T>)
        store(out + row * columns + at, held(load(scores[row] + at)));
    }
    for (; row < rows; ++row) copy_line(scores[row], columns, out + row * columns);
  } else if (columns == 1) {
    copy_line(tile.scores.data, tile.rows.count, out);
  } else {
    turn<T>(tile.scores, columns, tile.rows.count, {out, columns});
  }
}

template <class T>
LINCLASS_INLINE T* values_from(const Request& request, Index row, Index columns) {
  return static_cast<T*>(request.values) + row * columns;
}

template <class T>
void store_values(const Tile<T>& tile, Index columns, const Request& request) {
  store_tile(tile, columns, values_from<T>(request, tile.rows.first, columns));
}

/// For a step that changes every value, and so can move it to the result on the way. Calls
/// visit(strip, the strip to write, whether that is another), then stores what stayed in the tile.
/// Without a request, all of it stays there.
template <class T, class Visit>
LINCLASS_INLINE void for_each_strip_into(const Tile<T>& tile, const Request* request, Visit visit) {
  const auto in_place = [&](const auto& strip)
                            LINCLASS_INLINE_LAMBDA { visit(strip, strip, false); };
  const Index classes = tile.classes;
  Tile<T> rest = tile;
  if (tile.lanes_along_rows) {
    for_each_strip(tile.scores, true, tile.rows.count, classes, in_place);
  } else {
    const Index direct =
        request != nullptr ? rows_with_room(tile.rows.count, classes, kLanes<T>) : 0;
    for (Index row = 0; row < tile.rows.count; ++row) {
      T* to = row < direct ? values_from<T>(*request, tile.rows.first + row, classes)
                           : tile.scores[row];
      visit(RowStrip<T>{tile.scores[row], classes, row}, RowStrip<T>{to, classes, row},
            row < direct);
    }
    rest.scores = tile.scores.from(direct);
    rest.rows = {tile.rows.first + direct, tile.rows.count - direct};
  }
  if (request != nullptr) store_values(rest, classes, *request);
}

/// Writes the label of each chosen class, `spacing` labels apart.
template <class Label, class Classes>
LINCLASS_INLINE void store_entries(const Classes chosen, Index count, const void* entries,
                                   Index classes, char* __restrict out, Index spacing) {
  const auto entry = [&](Index c) LINCLASS_INLINE_LAMBDA {
    return read<Label>(static_cast<const char*>(entries) + c * kSizeOf<Label>, false);
  };
  const auto run = [&](auto step, auto label_of) LINCLASS_INLINE_LAMBDA {
    for (Index i = 0; i < count; ++i) {
      const Label label = label_of(chosen[i]);
      std::memcpy(out + i * step * kSizeOf<Label>, &label, sizeof label);
    }
  };
  if (entries == nullptr) {
    const auto itself = [](auto c) LINCLASS_INLINE_LAMBDA { return static_cast<Label>(c); };
    return spacing == 1 ? run(Constant<1>{}, itself) : run(spacing, itself);
  }
  if (classes > 2 || spacing != 1) return run(spacing, entry);
  const Label first = entry(0);
  const Label last = entry(classes - 1);
  run(Constant<1>{}, [&](auto c) LINCLASS_INLINE_LAMBDA { return c == 0 ? first : last; });
}

template <class Classes>
LINCLASS_NOINLINE void store_labels(const Classes chosen, Index count, const LabelTable& table,
                                    Index classes, void* labels, Index first, Index spacing = 1) {
  const Index size = table.entry_size;
  char* out = static_cast<char*>(labels) + first * size;
  switch (size) {
    case 8:
      return store_entries<std::int64_t>(chosen, count, table.entries, classes, out, spacing);
    case 4:
      return store_entries<std::int32_t>(chosen, count, table.entries, classes, out, spacing);
    case 1:
      return store_entries<std::int8_t>(chosen, count, table.entries, classes, out, spacing);
    default:
      for (Index i = 0; i < count; ++i) {
        std::memcpy(out + i * spacing * size,
                    static_cast<const char*>(table.entries) + chosen[i] * size,
                    static_cast<std::size_t>(size));
      }
  }
}

}  // namespace
}  // namespace linclass
