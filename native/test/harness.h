#pragma once

#include <string>
#include <vector>

#include "kernels/job.h"

namespace marquetry::test {

using ByteVector = std::vector<uint8_t>;

// Registers a test when it is constructed.
struct Test {
  Test(const char* name, void (*body)());
};

// Ends the present test as failed, unless `condition` holds.
void expect(bool condition, const std::string& what);

// From 0 to below `limit`. Each test starts from the same seed.
size_t random_below(size_t limit);

ByteVector random_bytes(size_t size);

template <class Body>
std::optional<Fault> fault_of(Body body) {
  try {
    body();
    return std::nullopt;
  } catch (const KernelFault& thrown) {
    return thrown.fault;
  }
}

}  // namespace marquetry::test
