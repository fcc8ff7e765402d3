/* A JNI library that ends the process as a launcher does that never calls DestroyJavaVM. */
#include <jni.h>
#include <stdlib.h>

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    (void)vm;
    (void)reserved;
    exit(5);
}
