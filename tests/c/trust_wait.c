/* Keeps the JVM in the onload phase until the file `refused` exists. */
#include <jvmti.h>
#include <unistd.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)vm, (void)options, (void)reserved;
    while (access("refused", F_OK) != 0) {
        usleep(1000);
    }
    return JNI_OK;
}
