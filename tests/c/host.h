/* What the agents that run both on HotSpot and on the host share. */
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

/* A thread that has not been started. */
static inline jthread new_thread(JNIEnv *jni, const char *name) {
    jclass type = (*jni)->FindClass(jni, "java/lang/Thread");
    jmethodID constructor = (*jni)->GetMethodID(jni, type, "<init>", "(Ljava/lang/String;)V");
    jvalue argument = {.l = (*jni)->NewStringUTF(jni, name)};
    return (*jni)->NewObjectA(jni, type, constructor, &argument);
}
