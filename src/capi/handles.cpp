#include "capi/handles.hpp"

#include <map>

namespace reconcl::capi {
namespace {

constexpr auto invalid_handle = static_cast<ErrorCode>(RECONCL_INVALID_HANDLE);

static_assert(static_cast<int>(ErrorCode::invalid_argument) == RECONCL_INVALID_ARGUMENT &&
              static_cast<int>(ErrorCode::cancelled) == RECONCL_CANCELLED);

/// Every live handle. With it a stale one is an error, where a pointer would be a crash.
class Table {
public:
    struct Entry {
        std::shared_ptr<Object> object;
        std::string_view kind;
    };

    reconcl_handle add(const Entry& entry) {
        const std::scoped_lock lock(mutex_);
        entries_.emplace(next_, entry);
        return next_++;
    }

    Entry find(reconcl_handle handle) {
        const std::scoped_lock lock(mutex_);
        return locate(handle)->second;
    }

    /// The caller lets go of the object, which may have to wait for its turn.
    Entry remove(reconcl_handle handle) {
        const std::scoped_lock lock(mutex_);
        return std::move(entries_.extract(locate(handle)).mapped());
    }

private:
    /// Far from any size that is passed by mistake, and no longer valid if it is cut to 32 bits.
    static constexpr reconcl_handle first = reconcl_handle{1} << 48U;

    std::map<reconcl_handle, Entry>::iterator locate(reconcl_handle handle) {
        const auto entry = entries_.find(handle);
        if (entry == entries_.end()) {
            fail(invalid_handle, "the handle {:#x} {}", handle,
                 handle >= first && handle < next_ ? "has been destroyed" : "was never created");
        }
        return entry;
    }

    std::mutex mutex_;
    std::map<reconcl_handle, Entry> entries_;
    reconcl_handle next_ = first;
};

/// Never destroyed: at exit, the drivers that its objects would call may be gone.
Table& table() {
    static Table& handles = *new Table;
    return handles;
}

thread_local std::array<char, 2048> last_error{};

reconcl_status failure(reconcl_status status, std::string_view message) noexcept {
    copy_text(message, last_error);
    return status;
}

} // namespace

reconcl_status record_failure() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return failure(static_cast<reconcl_status>(error.code()), error.what());
    } catch (const std::bad_alloc&) {
        return failure(RECONCL_OUT_OF_MEMORY, "the host is out of memory");
    } catch (const std::exception& error) {
        return failure(RECONCL_INTERNAL_ERROR, error.what());
    } catch (...) {
        return failure(RECONCL_INTERNAL_ERROR, "a callback or a driver threw an exception");
    }
}

reconcl_handle add_handle(Session& session, std::unique_ptr<Object> object, std::string_view kind) {
    object->session = &session;
    const auto destroy_in_turn = [owner = session.shared_from_this()](Object* released) {
        const auto turn = owner->lock();
        std::default_delete<Object>()(released);
    };
    return table().add({{object.release(), destroy_in_turn}, kind});
}

std::shared_ptr<Object> look_up(reconcl_handle handle, std::string_view kind) {
    Table::Entry entry = table().find(handle);
    if (entry.kind != kind) {
        fail(invalid_handle, "the handle {:#x} is {}, but {} is needed", handle, entry.kind, kind);
    }
    return std::move(entry.object);
}

} // namespace reconcl::capi

using namespace reconcl::capi;

const char* reconcl_last_error() { return last_error.data(); }

reconcl_status reconcl_destroy(reconcl_handle handle) {
    return handle == 0 ? RECONCL_OK : guarded([&] { table().remove(handle); });
}
