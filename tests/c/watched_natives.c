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
