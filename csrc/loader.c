// Opens drivers, and finds the function that serves a call on a handle.
//
// Every ICD handle starts with a pointer to its driver's function table. Calls on a driver that the system
// loader lists go through that loader, which keeps layers working. All others go through the table.

#define MAX_PLATFORMS 64
#define UNAVAILABLE CL_INVALID_OPERATION

// Under cl_khr_icd 2.0, slot 0 holds this tag and only a loader knows where the functions are.
#define ICD2_TAG ((void *)0x4F50454E434C3331)

typedef cl_int (*ListPlatforms)(cl_uint, cl_platform_id *, cl_uint *);

typedef struct {
    cl_platform_id platform;
    void **table;
    int slots;  // an older driver's table ends early, and what follows it is not ours to read
    int listed; // by the system loader
} Driver;

static Driver drivers[MAX_PLATFORMS];
static cl_uint driver_count;
static void *loader_functions[SLOT_COUNT];

// A forked child has none of the drivers' threads, and at exit a driver may be half torn down.
static volatile enum { UNUSED, OPEN, FORKED, CLOSED } state;

static void *find_function(const void *handle, int slot)
{
    if (!handle || state != OPEN)
        return NULL;
#ifdef __APPLE__
    return loader_functions[slot]; // Apple's framework is no ICD loader, and its handles have no table
#else
    void **table = *(void **const *)handle;
    for (const Driver *driver = drivers; driver < drivers + driver_count; driver++) {
        if (driver->table != table)
            continue;
        if (slot >= driver->slots)
            return NULL;
        // A loader jumps through an empty slot without looking.
        if (driver->listed && loader_functions[slot] && (table[slot] || table[0] == ICD2_TAG))
            return loader_functions[slot];
        break;
    }
    return table[slot];
#endif
}

static int slots_of_version(const char *version)
{
    static const struct {
        const char *prefix;
        int slots;
    } tables[] = {
        {"OpenCL 1.0", SLOT_clSetEventCallback},
        {"OpenCL 1.1", SLOT_clCreateSubDevices},
        {"OpenCL 1.2", SLOT_clCreateCommandQueueWithProperties},
        {"OpenCL 2.0", SLOT_clCloneKernel},
        {"OpenCL 2.1", SLOT_clSetProgramReleaseCallback},
        {"OpenCL 2.2", SLOT_clCreateBufferWithProperties},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (!strncmp(version, tables[i].prefix, strlen(tables[i].prefix)))
            return tables[i].slots;
    return SLOT_COUNT;
}

static void add_platform(cl_platform_id platform, int listed)
{
    for (cl_uint i = 0; i < driver_count; i++)
        if (drivers[i].platform == platform)
            return;
    if (!platform || driver_count == MAX_PLATFORMS)
        return;
    Driver *driver = &drivers[driver_count];
    *driver = (Driver){platform, NULL, SLOT_COUNT, listed};
#ifndef __APPLE__
    driver->table = *(void ***)platform;
#endif
    driver_count++;
    char version[1024] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    driver->slots = slots_of_version(version);
}

static const char *add_platforms(ListPlatforms list, int listed)
{
    cl_platform_id platforms[MAX_PLATFORMS] = {0};
    cl_uint count = 0;
    if (!list)
        return "it is not an OpenCL library";
    if (list(0, NULL, &count) != CL_SUCCESS || count == 0)
        return "it lists no platform";
    if (count > MAX_PLATFORMS)
        count = MAX_PLATFORMS;
    if (list(count, platforms, NULL) != CL_SUCCESS)
        return "it failed to list its platforms";
    for (cl_uint i = 0; i < count; i++)
        add_platform(platforms[i], listed);
    return NULL;
}

static void note_fork(void)
{
    state = FORKED;
}

static void *open_library(const char *path)
{
    if (state == UNUSED) {
        on_fork_child(note_fork);
        state = OPEN;
    }
    return library_open(path);
}

// Returns NULL, or why the library gave no platform. So does pc_open_driver.
const char *pc_open_loader(const char *path)
{
    void *library = open_library(path);
    if (!library)
        return library_error();
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (slot_names[slot])
            loader_functions[slot] = library_symbol(library, slot_names[slot]);
    return add_platforms((ListPlatforms)loader_functions[SLOT_clGetPlatformIDs], 1);
}

const char *pc_open_driver(const char *path)
{
    void *library = open_library(path);
    if (!library)
        return library_error();
    void *(*find)(const char *) = (void *(*)(const char *))library_symbol(library, "clGetExtensionFunctionAddress");
    void *list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    if (!list)
        list = library_symbol(library, "clIcdGetPlatformIDsKHR");
    return add_platforms((ListPlatforms)list, 0);
}

int pc_forked(void)
{
    return state == FORKED;
}

void pc_close(void)
{
    if (state == OPEN)
        state = CLOSED;
}

// The platform that serves clCreateContextFromType.
static const void *platform_named_in(const cl_context_properties *properties)
{
    for (; properties && properties[0]; properties += 2)
        if (properties[0] == CL_CONTEXT_PLATFORM)
            return (const void *)properties[1];
    return drivers[0].platform;
}

// The three calls that have no handle to dispatch on.

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (platforms ? num_entries == 0 : !num_platforms)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; platforms && i < num_entries && i < driver_count; i++)
        platforms[i] = drivers[i].platform;
    if (num_platforms)
        *num_platforms = driver_count;
    return driver_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS; // only a hint
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    void *address = NULL;
    for (cl_uint i = 0; func_name && !address && i < driver_count; i++)
        address = clGetExtensionFunctionAddressForPlatform(drivers[i].platform, func_name);
    return address;
}
