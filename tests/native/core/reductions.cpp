// argmax and sign, which take infinities and refuse NaN.
#include <algorithm>
#include <cmath>
#include <limits>

#include "../expect.hpp"
#include "suites.hpp"

namespace test {
namespace {

using Reduction = Status (*)(const Target&, const Input&, Index*, const Context&);

Status reduce(Reduction reduction, const Target& target, const Input& input, const Memory& out,
              bool odd_floats = false) {
  return call_with_least_memory({{}, odd_floats}, [&](const Context& context) {
    return reduction(target, input, out.as<Index>(), context);
  });
}

void test_matrix(const Setting& setting, const Scaled& matrix, const Input& input, bool odd) {
  const Memory labels(8 * matrix.rows, 8);
  const Memory signs(8 * matrix.integers.size(), 8);
  for (Index row = 0; row < matrix.rows; ++row) {
    const auto first = matrix.integers.begin() + row * matrix.columns;
    labels.as<Index>()[row] = std::max_element(first, first + matrix.columns) - first;
  }
  std::transform(matrix.integers.begin(), matrix.integers.end(), signs.as<Index>(),
                 [](std::int64_t value) { return value < 0 ? -1 : 1; });
  for (const Target* target : setting.targets) {
    const Memory found_labels(labels.size(), 8);
    const Memory found_signs(signs.size(), 8);
    EXPECT(reduce(linclass::argmax, *target, input, found_labels, odd).ok(), target->name);
    EXPECT(reduce(linclass::sign, *target, input, found_signs, odd).ok(), target->name);
    EXPECT(found_labels.equals(labels), target->name);
    EXPECT(found_signs.equals(signs), target->name);
  }
}

template <class T>
void test_special_values(const Target& target, Index rows, Index columns) {
  situation = text(target.name, rows, "x", columns, "special values of size", sizeof(T));
  constexpr T kEndless = std::numeric_limits<T>::infinity();
  std::vector<T> values(rows * columns, -kEndless);
  values[2 * columns - 1] = kEndless;
  values[2 * columns] = T{-0.0};
  values[3 * columns - 1] = 0;
  Input input;
  input.rows = rows;
  input.features = columns;
  input.values = {values.data(), sizeof(T), sizeof(T) == 4 ? DType::float32 : DType::float64};
  input.row_stride = columns * input.values.stride;
  const Memory out(8 * values.size(), 8);
  const Index* found = out.as<Index>();
  EXPECT(reduce(linclass::argmax, target, input, out).ok());
  EXPECT(found[0] == 0 && found[1] == columns - 1 && found[2] == 0);
  EXPECT(reduce(linclass::sign, target, input, out).ok());
  EXPECT(found[0] == -1 && found[2 * columns - 1] == 1 && found[2 * columns] == 1);

  values[columns + columns / 2] = values.back() = std::numeric_limits<T>::quiet_NaN();
  for (const Reduction reduction : {linclass::argmax, linclass::sign}) {
    const Status status = reduce(reduction, target, input, out);
    EXPECT(status.code == Code::input_not_finite && status.where == 1);
  }
}

}  // namespace

void test_argmax_and_sign(const Setting& setting) {
  const std::vector<DType> types{DType::float32, DType::float32, DType::float64, DType::float64,
                                 DType::float16, DType::int8,    DType::int32};
  Random random(setting.seed);
  for (Index i = 0; i < setting.problems / 3; ++i) {
    const Index columns = 1 + random.below(random.pick<Index>({4, 20, 70, 1300}));
    const Index rows = 1 + random.below(std::min<Index>(300, 5000 / columns));
    const DType type = random.pick(types);
    const Format format = format_of(type);
    const int bits = random.one_in(2) ? 2 : format.bits;
    Scaled matrix{rows, columns, {}, std::vector(columns, random.one_in(2) ? format.least : 0)};
    for (Index at = 0; at < rows * columns; ++at) matrix.integers.push_back(random.integer(bits));
    const Index arrangement = random.below(kDenseArrangements);
    const Stored stored(matrix, type, static_cast<Arrangement>(arrangement), random);
    situation = text(rows, "x", columns, "type", static_cast<int>(type), "arranged", arrangement);
    test_matrix(setting, matrix, stored.input, random.one_in(2));
  }
  for (const Target* target : setting.targets) {
    for (const Index rows : {3, 40}) {
      for (const Index columns : {2, 17, 100}) {
        test_special_values<float>(*target, rows, columns);
        test_special_values<double>(*target, rows, columns);
      }
    }
  }
}

}  // namespace test
