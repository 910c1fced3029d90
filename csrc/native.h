// What the extension adds to the OpenCL API. Handles are plain integers here, which cffi passes fastest.
// A function that returns intptr_t gives a handle, or a negative code.

// loader.c. Python calls the first two once, under a lock, before anything else.
const char *pc_open_loader(const char *path);
const char *pc_open_driver(const char *path);
int pc_forked(void);
void pc_close(void);

// launch.c
#define PC_VALUE 0
#define PC_SVM 1
#define PC_LOCAL 2
#define PC_ARGUMENT_STEP 0x100000
intptr_t pc_launch(const char *packed);
intptr_t pc_launch_with(const char *packed, const char *geometry, cl_uint wait_count, const uintptr_t *waits);
intptr_t pc_set_arguments(const char *packed);
cl_int pc_read(uintptr_t queue, uintptr_t buffer, size_t offset, size_t size, void *host);

// events.c
#define PC_STILL_RUNNING 1
cl_int pc_wait(uintptr_t event);
void pc_release_event(uintptr_t event);
cl_int pc_event_status(uintptr_t event);
uintptr_t pc_event_context(uintptr_t event);
cl_int pc_watch(uintptr_t event, uintptr_t token);
uintptr_t pc_next_ended(int milliseconds);
