// Devices, queues and events.
#pragma once
#include "error.hpp"

#include <vector>

namespace gridstep {

using device_info = gstep_device_info;

/** Every device, and every back end that has none. */
inline std::vector<device_info> devices() {
    std::vector<device_info> infos(static_cast<std::size_t>(gstep_device_list(nullptr, 0)));
    gstep_device_list(infos.data(), static_cast<int>(infos.size()));
    return infos;
}

inline gstep_usage usage() { return gstep_get_usage(); }

/** Copies refer to the same device. */
class device {
  public:
    /** "auto", "cpu", "cuda[:i]", "opencl[:i]" or "reference". */
    explicit device(const std::string &id = "auto") : handle_(make(gstep_device_open, id.c_str())) {}
    /** Adopts a CUcontext or a cl_context, which stays the caller's. */
    device(const std::string &backend, void *context) : handle_(make(gstep_device_wrap, backend.c_str(), context)) {}

    std::string id() const { return handle_ ? gstep_device_id(get()) : ""; }
    void limit_pool(std::size_t bytes) const { detail::check(gstep_device_limit_pool(get(), bytes)); }
    void trim() const { detail::check(gstep_device_trim(get())); }
    void *native() const { return gstep_device_native(get()); }
    gstep_device *get() const noexcept { return handle_.get(); }

  private:
    template <class... Arguments> static std::shared_ptr<gstep_device> make(Arguments... arguments) {
        return detail::make<gstep_device, gstep_device_release>(arguments...);
    }
    std::shared_ptr<gstep_device> handle_;
};

/** Work that is given a queue runs in order, and the call may return before it is done. The destructor waits. */
class queue {
  public:
    explicit queue(const device &on)
        : handle_(detail::make<gstep_queue, gstep_queue_release>(gstep_queue_create, on.get())) {}
    /** Adopts a CUstream or a cl_command_queue, which stays the caller's. */
    queue(const device &on, void *native)
        : handle_(detail::make<gstep_queue, gstep_queue_release>(gstep_queue_wrap, on.get(), native)) {}

    void finish() { detail::check(gstep_queue_finish(get())); }
    void *native() const { return gstep_queue_native(get()); }
    gstep_queue *get() const noexcept { return handle_.get(); }

  private:
    detail::owner<gstep_queue, gstep_queue_release> handle_;
};

/** It happens when all that the queue has been given so far is done. */
class event {
  public:
    explicit event(queue &on) : handle_(detail::make<gstep_event, gstep_event_release>(gstep_event_record, on.get())) {}

    void wait() const { detail::check(gstep_event_wait(get(), nullptr)); }
    /** Holds back the queue's later work until the event. */
    void hold(queue &later) const { detail::check(gstep_event_wait(get(), later.get())); }
    gstep_event *get() const noexcept { return handle_.get(); }

  private:
    detail::owner<gstep_event, gstep_event_release> handle_;
};

} // namespace gridstep
