#include "runtime/kernel_signature.hpp"

#include "runtime/fail.hpp"

#include <algorithm>
#include <span>

namespace reconcl::detail {
namespace {

using Tokens = std::span<const std::string_view>;

bool is_word_letter(char letter) {
    return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z');
}

/// Words and single punctuation marks, without comments.
std::vector<std::string_view> tokenize(std::string_view source) {
    std::vector<std::string_view> tokens;
    const auto skip_past = [&](std::string_view mark) {
        const std::size_t place = source.find(mark, 2);
        source.remove_prefix(place == std::string_view::npos ? source.size() : place + mark.size());
    };
    while (!source.empty()) {
        if (source.starts_with("//")) {
            skip_past("\n");
        } else if (source.starts_with("/*")) {
            skip_past("*/");
        } else {
            const auto word = std::ranges::find_if_not(source, is_word_letter) - source.begin();
            const std::size_t length = std::max<std::size_t>(static_cast<std::size_t>(word), 1);
            if (source.front() > ' ') {
                tokens.push_back(source.substr(0, length));
            }
            source.remove_prefix(length);
        }
    }
    return tokens;
}

ArgumentKind kind_of(Tokens declaration) {
    const auto has = [&](std::string_view token) {
        return std::ranges::find(declaration, token) != declaration.end();
    };
    if (has("*")) {
        return ArgumentKind::pointer;
    }
    if (has("index_t") || has("offset_t")) {
        return ArgumentKind::int64;
    }
    if (has("int") || has("uint")) {
        return ArgumentKind::int32;
    }
    return has("float") ? ArgumentKind::float32 : ArgumentKind::other;
}

KernelSignature read_signature(Tokens tokens, const char* source) {
    const auto end_of = [&](std::string_view token) {
        return static_cast<std::size_t>(token.data() - source) + token.size();
    };
    const auto result_type = std::ranges::find(tokens, "void");
    const auto brace = std::ranges::find(tokens, "{");
    require(brace != tokens.end() && brace - result_type >= 4 && result_type[2] == "(" &&
                brace[-1] == ")" && std::find(result_type, brace, "#") == brace,
            "a kernel must be declared as 'KERNEL void name(parameters) {{', with no #if inside");

    KernelSignature signature{std::string(result_type[1]), {}, end_of(*brace)};
    for (auto first = result_type + 3; first < brace - 1;) {
        const auto stop = std::find(first, brace - 1, ",");
        signature.parameters.push_back(
            {std::string(stop[-1]), kind_of({first, stop}), end_of(stop[-1])});
        first = stop + 1;
    }
    return signature;
}

} // namespace

std::vector<KernelSignature> find_kernels(std::string_view source) {
    const std::vector<std::string_view> tokens = tokenize(source);
    std::vector<KernelSignature> kernels;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i] == "KERNEL") {
            kernels.push_back(read_signature(Tokens(tokens).subspan(i), source.data()));
        }
    }
    return kernels;
}

} // namespace reconcl::detail
