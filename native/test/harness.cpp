// Runs every test. The argument names the instruction set that must be in use, so that none passes by falling back.
#include "test/harness.h"

#include <cstdio>
#include <random>
#include <stdexcept>

#include "simd/simd.h"

namespace marquetry::test {
namespace {

std::mt19937_64 generator;

auto& tests() {
  static std::vector<std::pair<const char*, void (*)()>> all;
  return all;
}

bool passes(const char* name, void (*body)()) {
  generator.seed(1);
  try {
    body();
    return true;
  } catch (const std::exception& error) {
    std::printf("FAILED %s: %s\n", name, error.what());
  } catch (const KernelFault& thrown) {
    std::printf("FAILED %s: fault %d on page %d\n", name, static_cast<int>(thrown.fault), thrown.page);
  }
  return false;
}

}  // namespace

Test::Test(const char* name, void (*body)()) { tests().emplace_back(name, body); }

void expect(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error(what);
}

size_t random_below(size_t limit) { return generator() % limit; }

ByteVector random_bytes(size_t size) {
  ByteVector bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(generator());
  return bytes;
}

}  // namespace marquetry::test

int main(int argc, char** argv) {
  using namespace marquetry;
  const std::string active = simd::active().name;
  if (argc != 2 || active != argv[1]) {
    std::printf("FAILED: the routines in use are %s, not %s\n", active.c_str(), argc == 2 ? argv[1] : "named");
    return 1;
  }
  size_t passed = 0;
  for (const auto& [name, body] : test::tests()) passed += test::passes(name, body);
  std::printf("%s: %zu of %zu tests passed\n", active.c_str(), passed, test::tests().size());
  return passed > 0 && passed == test::tests().size() ? 0 : 1;
}
