#include "text/formula_guard.h"

namespace marquetry {
namespace {

bool is_digit(uint32_t code) { return code >= '0' && code <= '9'; }
bool is_sign(uint32_t code) { return code == '=' || code == '+' || code == '-' || code == '@'; }
bool is_in_handle(uint32_t code) { return is_digit(code) || (code | 32) - 'a' < 26 || code == '_' || code == '.'; }

bool is_blank(uint32_t code) {
  return code <= ' ' || (code >= 0x7f && code <= 0xa0) || code == 0x1680 || (code >= 0x2000 && code <= 0x200f) ||
         (code >= 0x2028 && code <= 0x202f) || code == 0x205f || code == 0x3000 || code == 0xfeff;
}

bool is_harmless(Bytes text) {
  if (std::ranges::all_of(text, is_sign)) return true;
  const Bytes rest = text.subspan(1);
  if (text[0] == '@') return std::ranges::all_of(rest, is_in_handle);
  if ((text[0] != '+' && text[0] != '-') || !is_digit(rest.back())) return false;
  size_t digit_count = 0, gap = 0;
  bool is_number = is_digit(rest[0]), is_phone = text[0] == '+';
  for (const uint8_t byte : rest) {
    digit_count += is_digit(byte);
    gap = is_digit(byte) ? 0 : gap + 1;
    is_number &= gap == 0 || byte == '.' || byte == ',';
    is_phone &= gap == 0 || (gap <= 3 && (byte == ' ' || byte == '(' || byte == ')' || (byte >= '-' && byte <= '/')));
  }
  return (is_number && rest.size() <= digit_count + 1) || (is_phone && digit_count >= 7 && digit_count <= 20);
}

}  // namespace

bool is_formula(Bytes text) {
  while (text.size() > 1 && text[0] == '\'') text = text.subspan(1);
  if (text[0] == '\t' || text[0] == '\r' || text[0] == '\n') return true;
  uint32_t code = 0;
  for (size_t at = 0; at < text.size() && is_blank(code);) code = next_code_point(text, at);
  // The full-width forms are this far above those of ASCII.
  return (is_sign(code) || is_sign(code - 0xfee0)) && !is_harmless(text);
}

}  // namespace marquetry
