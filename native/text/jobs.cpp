#include "text/jobs.h"

#include "text/csv.h"
#include "text/json_reader.h"
#include "text/print.h"

namespace marquetry {

MessageReply run_text(const TextJob& job) {
  // In the order of `TextKernel` in ts/convert/text-kernels.ts.
  static constexpr Answer kKernels[] = {
      // READ_CSV
      read_csv,
      // READ_JSON
      read_json,
      // PRINT
      print_rows,
  };
  return dispatch(job, kKernels);
}

}  // namespace marquetry
