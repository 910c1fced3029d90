// What the extension adds to the OpenCL API. Handles are plain integers here, which cffi passes fastest.

// loader.c. Python opens the loader and then the drivers once, under a lock, before any OpenCL call.
const char *pc_open_loader(const char *path);
const char *pc_open_driver(const char *path);
int pc_forked(void);
void pc_close(void);

// events.c
cl_int pc_wait(uintptr_t event);
cl_int pc_finish(uintptr_t queue);
cl_int pc_event_status(uintptr_t event);
int pc_event_ended(uintptr_t event);
uintptr_t pc_event_context(uintptr_t event);
void pc_flush_event(uintptr_t event);
cl_int pc_watch(uintptr_t event, uintptr_t token);
uintptr_t pc_next_ended(int milliseconds);

// transfers.c
int pc_slot_of(const char *name);
