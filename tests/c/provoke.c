/* The native methods of ProvokeRuntime. */
#include <jvmti.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>
#ifdef _WIN32
#include <windows.h>
#endif

/* JNI dictates the parameters of a native method. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

JNIEXPORT jlong JNICALL Java_ProvokeRuntime_ownAddress(JNIEnv *jni, jclass owner) {
    return (jlong)(uintptr_t)Java_ProvokeRuntime_ownAddress;
}

JNIEXPORT jchar JNICALL Java_ProvokeRuntime_language(JNIEnv *jni, jclass owner) { return 'C'; }

JNIEXPORT void JNICALL Java_ProvokeRuntime_requestDump(JNIEnv *jni, jclass owner) {
#ifdef _WIN32
    /* What Windows does at Ctrl-Break, but to this process alone. */
    FARPROC routine = GetProcAddress(GetModuleHandleA("kernel32.dll"), "CtrlRoutine");
    CreateThread(NULL, 0, (LPTHREAD_START_ROUTINE)(void *)routine, (void *)CTRL_BREAK_EVENT, 0, NULL);
#else
    kill(getpid(), SIGQUIT);
#endif
}

JNIEXPORT jboolean JNICALL Java_ProvokeRuntime_redefine(JNIEnv *jni, jclass owner, jclass class, jbyteArray file) {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    if ((*jni)->GetJavaVM(jni, &vm) || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2)) return JNI_FALSE;
    jbyte *bytes = (*jni)->GetByteArrayElements(jni, file, NULL);
    if (bytes == NULL) return JNI_FALSE;
    jvmtiCapabilities capabilities = {.can_redefine_classes = 1};
    jvmtiClassDefinition definition = {class, (*jni)->GetArrayLength(jni, file), (unsigned char *)bytes};
    int failed = (*jvmti)->AddCapabilities(jvmti, &capabilities) || (*jvmti)->RedefineClasses(jvmti, 1, &definition);
    (*jni)->ReleaseByteArrayElements(jni, file, bytes, JNI_ABORT);
    return !failed;
}
