// The jobs that parse and print text for ts/convert. Only the addon has them.
#pragma once

#include "kernels/message.h"

namespace marquetry {

struct TextJob : MessageJob {};

MessageReply run_text(const TextJob& job);

}  // namespace marquetry
