// Shared libraries, locks, condition variables and the clock on each operating system.

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>

typedef SRWLOCK Mutex;
typedef CONDITION_VARIABLE Condition;
#define MUTEX_INIT SRWLOCK_INIT
#define CONDITION_INIT CONDITION_VARIABLE_INIT
#define mutex_lock AcquireSRWLockExclusive
#define mutex_unlock ReleaseSRWLockExclusive
#define condition_wake WakeAllConditionVariable
#define library_symbol(library, name) ((void *)GetProcAddress((HMODULE)(library), name))
#define on_fork_child(handler) ((void)(handler))
#define seconds_now() (GetTickCount64() / 1e3)

static void condition_wait(Condition *condition, Mutex *mutex, int milliseconds)
{
    SleepConditionVariableSRW(condition, mutex, (DWORD)milliseconds, 0);
}

static const char *library_error(void)
{
    static char message[1024];
    wchar_t wide[256] = L"Windows could not load the library";
    DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    FormatMessageW(flags, NULL, GetLastError(), 0, wide, 256, NULL);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, message, sizeof message, NULL, NULL);
    return message;
}

static void *library_open(const char *path)
{
    wchar_t wide[4096];
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, 4096))
        return NULL;
    // A driver given by its full path finds its own dependencies beside it.
    DWORD beside = strchr(path, '\\') ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0;
    return LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside);
}

#else
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

typedef pthread_mutex_t Mutex;
typedef pthread_cond_t Condition;
#define MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define CONDITION_INIT PTHREAD_COND_INITIALIZER
#define mutex_lock pthread_mutex_lock
#define mutex_unlock pthread_mutex_unlock
#define condition_wake pthread_cond_broadcast
#define library_symbol dlsym
#define library_error dlerror
#define on_fork_child(handler) pthread_atfork(NULL, NULL, handler)

static void condition_wait(Condition *condition, Mutex *mutex, int milliseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)milliseconds * 1000000;
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_cond_timedwait(condition, mutex, &until);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *library_open(const char *path)
{
    // RTLD_GLOBAL would hide the drivers from the loader that pyopencl bundles.
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}
#endif
