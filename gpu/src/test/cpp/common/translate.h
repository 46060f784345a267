// Rewrites the few parts of CUDA C that no macro can make into C++. Lines keep their numbers.
#pragma once
#include <algorithm>
#include <string>

namespace translation {
using std::string;
constexpr size_t NONE = string::npos;
constexpr const char* SPACE = " \t\r\n";
constexpr const char* LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

inline bool isLetter(char c) { return isalnum((unsigned char)c) || c == '_'; }

inline size_t findWord(const string& text, const string& word, size_t from) {
  for (size_t at = text.find(word, from); at != NONE; at = text.find(word, at + 1)) {
    if ((at == 0 || !isLetter(text[at - 1])) && !isLetter(text[at + word.size()])) return at;
  }
  return NONE;
}

inline size_t startOfWordBefore(const string& text, size_t at) {
  return text.find_last_not_of(LETTERS, text.find_last_not_of(SPACE, at - 1)) + 1;
}

inline string wordAt(const string& text, size_t at) { return text.substr(at, text.find_first_not_of(LETTERS, at) - at); }

inline size_t closingBracket(const string& text, size_t open) {
  int depth = 0;
  for (size_t at = open; at < text.size(); at++) {
    if (text[at] == '(') depth++;
    if (text[at] == ')' && --depth == 0) return at;
  }
  return text.size();
}

inline void blankComments(string& text) {
  for (size_t at = text.find('/'); at != NONE; at = text.find('/', at + 1)) {
    bool line = text[at + 1] == '/';
    if (!line && text[at + 1] != '*') continue;
    size_t end = line ? text.find('\n', at) : std::min(text.find("*/", at + 2), text.size()) + 2;
    for (size_t i = at; i < std::min(end, text.size()); i++) {
      if (text[i] != '\n') text[i] = ' ';
    }
  }
}

// extern __shared__ T name[];  becomes  T *const name = standin::DynamicShared();
inline void rewriteDynamicShared(string& text) {
  const string marker = "extern __shared__";
  for (size_t at; (at = text.find(marker)) != NONE;) {
    text.erase(at, marker.size());
    size_t brackets = text.find("[]", at);
    if (brackets == NONE) return;
    text.replace(brackets, 2, " = standin::DynamicShared()");
    text.insert(startOfWordBefore(text, brackets), "*const ");
  }
}

// asm("cvt.f32.f16 %0, %1;" : "=f"(f) : "h"(h))  becomes  ptx_cvt_f32_f16((f), (h))
inline void rewritePtx(string& text) {
  for (size_t at = 0; (at = findWord(text, "asm", at)) != NONE; at++) {
    size_t open = text.find('(', at), close = closingBracket(text, open);
    size_t start = text.find_first_not_of("\"{ \t\n", text.find('"', open));
    if (start >= close) continue;
    // An empty statement only orders the compiler's work.
    if (text[start] == ':') {
      text.replace(at, close - at, "void(");
      continue;
    }
    string call = "ptx_" + text.substr(start, text.find_first_of(" \t;", start) - start) + "(";
    std::replace(call.begin(), call.end(), '.', '_');
    call.erase(std::remove(call.begin(), call.end(), ':'), call.end());
    for (size_t operand = text.find('(', start); operand < close;) {
      size_t end = closingBracket(text, operand);
      call += (call.back() == '(' ? "" : ", ") + text.substr(operand, end + 1 - operand);
      operand = text.find('(', end);
    }
    call.append(std::count(text.begin() + at, text.begin() + close, '\n'), '\n');
    text.replace(at, close - at, call);
  }
}

inline string entries(const string& text) {
  string all = "\nSTANDIN_MODULE\n";
  for (size_t at = 0; (at = findWord(text, "__global__", at)) != NONE; at++) {
    string bounds = "1024";
    for (size_t open = text.find('(', at); open != NONE;) {
      string name = wordAt(text, startOfWordBefore(text, open));
      if (name != "__launch_bounds__") {
        all += "STANDIN_ENTRY(" + name + ", " + bounds + ")\n";
        break;
      }
      size_t close = closingBracket(text, open);
      bounds = text.substr(open + 1, close - open - 1);
      open = text.find('(', close);
    }
  }
  return all;
}

inline string toCpp(string text) {
  blankComments(text);
  rewriteDynamicShared(text);
  rewritePtx(text);
  return "#line 1 \"kernel.cu\"\n" + text + entries(text);
}
}  // namespace translation
