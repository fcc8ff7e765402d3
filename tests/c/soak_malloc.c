/* Preloaded into a JVM, counts the bytes that each of the soak's two agents holds from malloc. The JVM's own
 * allocations, which vary by megabytes, stay out of the figures. It needs glibc 2.35. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <jni.h>
#include <link.h>
#include <malloc.h>
#include <stdatomic.h>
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

/* Rust frees a block in the library that allocated it, so the caller tells whose it is. */
static void *count(void *caller, void *block, long long sign) {
    struct dl_find_object found;
    if (block != NULL && is_ready && _dl_find_object(caller, &found) == 0) {
        const char *file = strrchr(found.dlfo_link_map->l_name, '/');
        for (int i = 0; file != NULL && i < LIBRARIES; i++) {
            if (strcmp(file, names[i]) == 0) {
                held[i] += sign * (long long)malloc_usable_size(block);
            }
        }
    }
    return block;
}

#define CALLER __builtin_return_address(0)

void *malloc(size_t size) { return count(CALLER, __libc_malloc(size), 1); }

void *calloc(size_t number, size_t size) { return count(CALLER, __libc_calloc(number, size), 1); }

void *realloc(void *block, size_t size) {
    return count(CALLER, __libc_realloc(count(CALLER, block, -1), size), 1);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = count(CALLER, __libc_memalign(alignment, size), 1);
    return *block == NULL ? ENOMEM : 0;
}

void free(void *block) { __libc_free(count(CALLER, block, -1)); }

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
