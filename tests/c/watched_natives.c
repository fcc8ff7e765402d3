/* An application's native code, which reads a field through JNI. */
#include <jni.h>

JNIEXPORT jint JNICALL Java_Watched_00024Natives_read(JNIEnv *env, jclass class, jobject subject, jobject first) {
    (void)class;
    if (first) {
        jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, first), "run", "()V");
        (*env)->CallVoidMethod(env, first, run);
        if ((*env)->ExceptionCheck(env)) return -1;
    }
    jfieldID value = (*env)->GetFieldID(env, (*env)->GetObjectClass(env, subject), "value", "I");
    return (*env)->GetIntField(env, subject, value);
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    (void)reserved;
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6) != JNI_OK) return JNI_ERR;
    jclass watched = (*env)->FindClass(env, "Watched");
    jfieldID unlinked = (*env)->GetStaticFieldID(env, watched, "unlinked", "Ljava/lang/Class;");
    jclass type = (*env)->GetStaticObjectField(env, watched, unlinked);
    JNINativeMethod read = {"read", "(LWatched;Ljava/lang/Runnable;)I", (void *)Java_Watched_00024Natives_read};
    return type && (*env)->RegisterNatives(env, type, &read, 1) != JNI_OK ? JNI_ERR : JNI_VERSION_1_6;
}
