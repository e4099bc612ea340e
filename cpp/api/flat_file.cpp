// Reads the .lcm format, which docs/library.md describes and linclass/export/flat.py writes.
#include <array>
#include <cerrno>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <utility>

#include "api/model.hpp"
#include "core/input.hpp"

namespace linclass::api {
namespace {

constexpr std::string_view kMagic = "\x89LCM\r\n\x1a\n";
constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kHeaderSize = 48;
constexpr std::size_t kChecksumEnd = 16;
constexpr bool kSwapsBytes = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

/// The CRC-32 of zlib and PNG.
std::uint32_t checksum(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
      std::uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1U) ^ ((rest & 1U) * 0xedb88320U);
      table[byte] = rest;
    }
    return table;
  }();
  std::uint32_t rest = ~0U;
  for (const char byte : bytes) {
    rest = (rest >> 8U) ^ kTable[(rest ^ static_cast<std::uint8_t>(byte)) & 0xffU];
  }
  return ~rest;
}

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): these are bytes, not C strings.
/// Takes bytes from the front. Once it has run out, it gives nothing and zeros.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::uint64_t count, std::uint64_t size) {
    std::size_t bytes = 0;
    ran_out_ = ran_out_ || __builtin_mul_overflow(count, size, &bytes) || bytes > rest_.size();
    if (ran_out_) return {};
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  template <class T>
  T number() {
    const std::string_view bytes = take(1, sizeof(T));
    return ran_out_ ? T{} : read<T>(bytes.data(), kSwapsBytes);
  }

  Line floats(std::uint64_t rows, std::uint64_t row_size, DType type) {
    return {take(rows, row_size).data(), size_of(type), type, kSwapsBytes};
  }

  std::vector<std::int64_t> integers(std::uint64_t count) {
    std::vector<std::int64_t> found;
    while (found.size() < count && !ran_out_) found.push_back(number<std::int64_t>());
    return found;
  }

  std::vector<std::string> texts(std::uint64_t count) {
    std::vector<std::string> found;
    while (found.size() < count && !ran_out_) found.emplace_back(take(number<std::uint64_t>(), 1));
    return found;
  }

  [[nodiscard]] bool ended_exactly() const { return !ran_out_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool ran_out_ = false;
};
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

/// The start of a file, which every version of the format keeps.
struct Envelope {
  explicit Envelope(Reader& reader)
      : magic(reader.take(kMagic.size(), 1)),
        version(reader.number<std::uint32_t>()),
        checksum(reader.number<std::uint32_t>()),
        size(reader.number<std::uint64_t>()) {}

  std::string_view magic;
  std::uint32_t version;
  std::uint32_t checksum;
  std::uint64_t size;
};

linclass_status check_envelope(const Envelope& envelope, std::string_view bytes,
                               linclass_error* error) {
  const auto refuse = [&](const char* why) {
    return fail(error, LINCLASS_INVALID_FILE, "%s", why);
  };
  if (bytes.empty()) return refuse("the model file is empty");
  if (bytes.substr(0, 2) == "PK") {
    return refuse(
        "this is a ZIP archive, such as the .npz of model.save; the library reads the .lcm file of "
        "model.export_flat or `linclass convert`");
  }
  if (bytes.substr(0, 4) != kMagic.substr(0, 4)) return refuse("this is not a .lcm model file");
  if (bytes.size() < kHeaderSize) return refuse("the model file is truncated, within its header");
  if (envelope.magic != kMagic) {
    return refuse("the model file is damaged, as by a conversion of its line ends");
  }
  if (envelope.version != kVersion) {
    return fail(error, LINCLASS_INVALID_FILE,
                "the model file has format version %lld, but linclass %s reads only %lld",
                printable(envelope.version), linclass_version(), printable(kVersion));
  }
  if (bytes.size() < envelope.size) {
    return fail(error, LINCLASS_INVALID_FILE, "the model file is truncated: %zu of %llu bytes",
                bytes.size(), static_cast<unsigned long long>(envelope.size));
  }
  if (bytes.size() > envelope.size) return refuse("the model file has bytes after its end");
  if (checksum(bytes.substr(kChecksumEnd)) != envelope.checksum) {
    return refuse("the model file is damaged: its checksum does not match");
  }
  return LINCLASS_OK;
}

linclass_status parse(std::string_view bytes, linclass_model** model, linclass_error* error) {
  Reader reader(bytes);
  if (const auto status = check_envelope(Envelope(reader), bytes, error)) return status;
  const auto rows = reader.number<std::uint64_t>();
  const auto features = reader.number<std::uint64_t>();
  bool known = true;
  const auto choice = [&](int last) {
    const int value = reader.number<std::uint8_t>();
    known = known && value <= last;
    return known ? value : 0;
  };
  Definition definition;
  definition.kind = static_cast<Kind>(choice(LINCLASS_MULTILABEL));
  definition.link = static_cast<Link>(choice(LINCLASS_MODIFIED_HUBER));
  definition.ties_high = choice(1) != 0;
  const DType type = choice(1) != 0 ? DType::float64 : DType::float32;
  const bool has_threshold = choice(1) != 0;
  const bool has_integer_labels = choice(1) != 0;
  const bool has_feature_names = choice(1) != 0;
  choice(0);
  if (!known) return fail(error, LINCLASS_INVALID_FILE, "the model file has an unknown option");

  // A count past the file's size cannot be right, and one within it overflows nothing.
  const std::uint64_t row_size = std::min<std::uint64_t>(features, bytes.size()) * size_of(type);
  const std::uint64_t classes = definition.kind == Kind::binary ? 2 : rows;
  Input& weights = definition.weights;
  weights.rows = static_cast<Index>(rows);
  weights.features = static_cast<Index>(features);
  weights.row_stride = static_cast<Index>(row_size);
  definition.bias = reader.floats(rows, sizeof(double), DType::float64);
  if (has_threshold) definition.threshold = reader.floats(rows, sizeof(double), DType::float64);
  weights.values = reader.floats(rows, row_size, type);
  Names names;
  if (has_integer_labels) names.integer_labels = reader.integers(classes);
  names.labels = reader.texts(classes);
  if (has_feature_names) names.features = reader.texts(features);
  if (!reader.ended_exactly()) {
    return fail(error, LINCLASS_INVALID_FILE, "the sizes in the model file disagree");
  }
  return build_model(definition, std::move(names), model, error);
}

/// Reads on until the end of the file, or until there are more than `most` bytes.
void read_past(std::uint64_t most, std::FILE* file, std::string& bytes) {
  constexpr std::size_t kChunk = std::size_t{1} << 16U;
  while (bytes.size() <= most && std::feof(file) == 0 && std::ferror(file) == 0) {
    const std::size_t size = bytes.size();
    bytes.resize(size + kChunk);
    bytes.resize(size + std::fread(&bytes[size], 1, kChunk, file));
  }
}

linclass_status load(const char* path, linclass_model** model, linclass_error* error) {
  const auto close = [](std::FILE* file) { (void)std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path, "rb"), close);
  std::string bytes;
  if (file) {
    read_past(kHeaderSize, file.get(), bytes);
    Reader reader(bytes);
    const Envelope envelope(reader);
    if (envelope.magic == kMagic) read_past(envelope.size, file.get(), bytes);
  }
  if (!file || std::ferror(file.get()) != 0) {
    return fail(error, LINCLASS_CANNOT_READ, "cannot read the model file (%s): %s",
                std::generic_category().message(errno).c_str(), path);
  }
  return parse(bytes, model, error);
}

}  // namespace
}  // namespace linclass::api

using namespace linclass::api;

linclass_status linclass_model_load(const char* path, linclass_model** model,
                                    linclass_error* error) {
  return make_handle(model, error, [&] {
    return path != nullptr ? load(path, model, error)
                           : fail(error, LINCLASS_INVALID_ARGUMENT, "the path is NULL");
  });
}

linclass_status linclass_model_from_bytes(const void* bytes, size_t size, linclass_model** model,
                                          linclass_error* error) {
  return make_handle(model, error, [&] {
    return bytes != nullptr || size == 0
               ? parse({static_cast<const char*>(bytes), size}, model, error)
               : fail(error, LINCLASS_INVALID_ARGUMENT, "the bytes are NULL");
  });
}
