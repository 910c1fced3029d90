// The interface between the benchmarks and a compiled peer; native.py holds the Python side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <string>

// One case's ranges, inputs first, and room for the host value that it returns.
struct Call {
    void *ranges[8];
    size_t lengths[8];
    char result[16];

    template <class T>
    void give(T value) {
        static_assert(sizeof value <= sizeof result);
        std::memcpy(result, &value, sizeof value);
    }
};

// Exceptions cannot cross into Python, so every entry point returns null or a message.
template <class Body>
const char *guarded(Body body) {
    static std::string message;
    try {
        body();
        return nullptr;
    } catch (const std::exception &error) {
        message = error.what();
        return message.c_str();
    }
}

// Each peer defines these two in its runtime file.
extern "C" const char *peer_open(void *opencl_queue, const char *device_name);
void finish();

// Defines the peer's side of the case of this name in bench/families.
#define CASE(name)                                   \
    static void run_##name(Call &call);              \
    extern "C" const char *case_##name(Call *call) { \
        return guarded([&] {                         \
            run_##name(*call);                       \
            finish();                                \
        });                                          \
    }                                                \
    static void run_##name(Call &call)
