/* Goes wrong in VMInit, to show that the harness notices. The option says how: jni, crash or hang. */
#include <jvmti.h>
#include <string.h>
#include <unistd.h>

static char fault[16];
static int *volatile nowhere;

static void JNICALL on_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    if (strcmp(fault, "jni") == 0) {
        jclass type = (*jni)->GetObjectClass(jni, thread);
        jmethodID hash_code = (*jni)->GetMethodID(jni, type, "hashCode", "()I");
        /* The second call comes without a check for an exception from the first. */
        (*jni)->CallIntMethod(jni, thread, hash_code);
        (*jni)->CallIntMethod(jni, thread, hash_code);
    }
    if (strcmp(fault, "crash") == 0) *nowhere = 1;
    while (strcmp(fault, "hang") == 0) sleep(1);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    jvmtiEnv *jvmti;
    jvmtiEventCallbacks callbacks = {.VMInit = on_init};
    if (options == NULL || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
    strncpy(fault, options, sizeof fault - 1);
    return (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
}
