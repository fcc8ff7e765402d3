/* Preloaded into a JVM, counts the bytes that each of the soak's two agents holds from malloc. The JVM's own
 * allocations, which vary by megabytes, stay out of the figures. It needs glibc 2.35. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <jni.h>
#include <link.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

enum { LIBRARIES = 2 };
static const char *const names[LIBRARIES] = {"/libjvmti_tools.so", "/libsoak.so"};
static atomic_llong held[LIBRARIES];
/* Until constructors run, the dynamic linker cannot say whose an address is. */
static int is_ready;

__attribute__((constructor)) static void start(void) { is_ready = 1; }

/* Which of the libraries an address is in, or LIBRARIES. */
static int library_of(void *caller) {
    struct dl_find_object found;
    const char *file = NULL;
    if (is_ready && _dl_find_object(caller, &found) == 0) {
        file = strrchr(found.dlfo_link_map->l_name, '/');
    }
    int library = 0;
    while (library < LIBRARIES && (file == NULL || strcmp(file, names[library]) != 0)) {
        library++;
    }
    return library;
}

/* A library's block ends with a mark. The caller of free says nothing: a thread's destructor may jump there. */
static uintptr_t *mark_of(void *block) { return (uintptr_t *)((char *)block + malloc_usable_size(block)) - 1; }

static uintptr_t first_mark(void *block) { return (uintptr_t)block ^ 0x9e3779b97f4a7c15; }

static size_t with_mark(int library, size_t size) {
    return library < LIBRARIES && size < PTRDIFF_MAX ? size + sizeof(uintptr_t) : size;
}

static void *count(int library, void *block) {
    if (block != NULL && library < LIBRARIES) {
        *mark_of(block) = first_mark(block) + (uintptr_t)library;
        held[library] += (long long)malloc_usable_size(block);
    }
    return block;
}

static void *uncount(void *block) {
    uintptr_t library = block == NULL ? LIBRARIES : *mark_of(block) - first_mark(block);
    if (library < LIBRARIES) {
        *mark_of(block) = 0;
        held[library] -= (long long)malloc_usable_size(block);
    }
    return block;
}

#define CALLER library_of(__builtin_return_address(0))

void *malloc(size_t size) {
    int library = CALLER;
    return count(library, __libc_malloc(with_mark(library, size)));
}

void *calloc(size_t number, size_t size) {
    int library = CALLER;
    size_t bytes;
    if (__builtin_mul_overflow(number, size, &bytes)) {
        bytes = SIZE_MAX;
    }
    return count(library, __libc_calloc(1, with_mark(library, bytes)));
}

void *realloc(void *block, size_t size) {
    int library = CALLER;
    return count(library, __libc_realloc(uncount(block), with_mark(library, size)));
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    int library = CALLER;
    *block = count(library, __libc_memalign(alignment, with_mark(library, size)));
    return *block == NULL ? ENOMEM : 0;
}

void free(void *block) { __libc_free(uncount(block)); }

/* The JVM looks for native methods in its agents. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)vm, (void)options, (void)reserved;
    return JNI_OK;
}

JNIEXPORT jlong JNICALL Java_Gauges_held(JNIEnv *env, jclass class, jint library) {
    (void)env, (void)class;
    return library >= 0 && library < LIBRARIES ? held[library] : -1;
}

/* Gives free pages back, so that the resident size is of memory in use. */
JNIEXPORT void JNICALL Java_Gauges_trim(JNIEnv *env, jclass class) {
    (void)env, (void)class;
    malloc_trim(0);
}
