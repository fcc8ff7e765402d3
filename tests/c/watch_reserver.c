/* Takes the capability for watches at start-up and gives it back, so that another agent can have it later. */
#include <jvmti.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options;
    (void)reserved;
    jvmtiEnv *jvmti;
    jvmtiCapabilities watches = {.can_generate_field_access_events = 1};
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
    return (*jvmti)->AddCapabilities(jvmti, &watches) || (*jvmti)->RelinquishCapabilities(jvmti, &watches);
}
