/* The native methods of classes/Subjects, under their names without a prefix. */
#include <jvmti.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)vm, (void)options, (void)reserved;
    return JNI_OK;
}

JNIEXPORT jint JNICALL Java_Subjects_00024Natives_one(JNIEnv *jni, jclass class) {
    (void)jni, (void)class;
    return 1;
}

JNIEXPORT jint JNICALL Java_Subjects_00024Natives_two(JNIEnv *jni, jclass class) {
    (void)jni, (void)class;
    return 2;
}
