#pragma once

#include <clocale>

namespace reconcl {

/// Makes this thread read and write decimal points, for libraries that follow the locale.
class ClassicLocale {
public:
    ClassicLocale() = default;
    ClassicLocale(const ClassicLocale&) = delete;
    ClassicLocale& operator=(const ClassicLocale&) = delete;
    ~ClassicLocale() {
        uselocale(previous_);
        freelocale(classic_);
    }

private:
    locale_t classic_ = newlocale(LC_ALL_MASK, "C", nullptr);
    locale_t previous_ = uselocale(classic_);
};

} // namespace reconcl
