/* The natives of the probe class. They count, and pass each call on to patcher/Drive once it asks for that. */
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

enum { ENTERED, EXITED, UNWOUND, INITIALIZING, INITIALIZED, LINE };

/* The programs run woven code on one thread. */
static long counts[6];
static jvmtiEnv *jvmti;
static jclass driver;
static jmethodID event;

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    jvmtiCapabilities capabilities = {.can_access_local_variables = 1};
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2)) return JNI_ERR;
    return (jint)(*jvmti)->AddCapabilities(jvmti, &capabilities);
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    (void)vm;
    printf("entered=%ld exited=%ld unwound=%ld abandoned=%ld lines=%ld\n", counts[ENTERED], counts[EXITED],
           counts[UNWOUND], counts[INITIALIZING] - counts[INITIALIZED], counts[LINE]);
    fflush(stdout);
}

static void note(JNIEnv *jni, jint kind, jobject thread, jobject self, jint id, jlong start, jlong elapsed, jlong bits,
                 jobject object) {
    counts[kind]++;
    if (!event) return;
    (*jni)->CallStaticVoidMethod(jni, driver, event, kind, thread, self, id, start, elapsed, bits, object);
    if ((*jni)->ExceptionCheck(jni)) (*jni)->FatalError(jni, "Drive.event threw");
}

JNIEXPORT void JNICALL Java_probe_Probe_entered(JNIEnv *jni, jclass class, jobject thread, jobject self, jint id) {
    (void)class;
    note(jni, ENTERED, thread, self, id, 0, 0, 0, NULL);
}

JNIEXPORT void JNICALL Java_probe_Probe_exited(JNIEnv *jni, jclass class, jobject thread, jobject self, jboolean kept,
                                               jint id, jlong start, jlong elapsed, jlong bits, jobject result) {
    (void)class, (void)kept;
    note(jni, EXITED, thread, self, id, start, elapsed, bits, result);
}

JNIEXPORT void JNICALL Java_probe_Probe_unwound(JNIEnv *jni, jclass class, jobject thread, jobject self, jboolean kept,
                                                jint id, jlong start, jlong elapsed, jobject exception) {
    (void)class, (void)kept;
    note(jni, UNWOUND, thread, self, id, start, elapsed, 0, exception);
}

JNIEXPORT void JNICALL Java_probe_Probe_initializing(JNIEnv *jni, jclass class, jobject thread, jint id, jlong start,
                                                     jint location) {
    (void)class;
    jmethodID method;
    jlocation at;
    /* The call of super(..) follows the three bytes of the wrapper's. */
    if (event && ((*jvmti)->GetFrameLocation(jvmti, NULL, 2, &method, &at) || at + 3 != (location & 0xffff))) id = -1;
    note(jni, INITIALIZING, thread, NULL, id, start, 0, 0, NULL);
}

JNIEXPORT void JNICALL Java_probe_Probe_initialized(JNIEnv *jni, jclass class, jobject thread, jint id, jlong start) {
    (void)class;
    note(jni, INITIALIZED, thread, NULL, id, start, 0, 0, NULL);
}

#define VALUES jlong a, jlong b, jlong c, jobject x, jobject y, jobject z, jobject more_bits, jobject more, jint strings
#define IGNORE_VALUES (void)a, (void)b, (void)c, (void)x, (void)y, (void)z, (void)more_bits, (void)more, (void)strings

JNIEXPORT jlong JNICALL Java_probe_Probe_hookEntered(JNIEnv *jni, jclass class, jobject thread, VALUES, jobject self,
                                                     jboolean changes, jint id) {
    (void)class, (void)changes, IGNORE_VALUES;
    note(jni, ENTERED, thread, self, id, 0, 0, 0, NULL);
    return 0;
}

JNIEXPORT jlong JNICALL Java_probe_Probe_fewEntered(JNIEnv *jni, jclass class, jobject thread, jlong a, jobject x,
                                                    jint strings, jobject self, jboolean changes, jint id) {
    return Java_probe_Probe_hookEntered(jni, class, thread, a, 0, 0, x, NULL, NULL, NULL, NULL, strings, self, changes, id);
}

JNIEXPORT void JNICALL Java_probe_Probe_hookEnded(JNIEnv *jni, jclass class, jobject thread, VALUES, jobject self,
                                                  jboolean changes, jlong token, jint id, jlong start, jlong elapsed,
                                                  jlong bits, jobject result, jobject exception) {
    (void)class, (void)changes, (void)token, IGNORE_VALUES;
    note(jni, exception ? UNWOUND : EXITED, thread, self, id, start, elapsed, bits, exception ? exception : result);
}

JNIEXPORT void JNICALL Java_probe_Probe_lineReached(JNIEnv *jni, jclass class, jobject thread, VALUES, jobject self,
                                                    jint id) {
    (void)jni, (void)class, (void)thread, (void)self, (void)id, IGNORE_VALUES;
    counts[LINE]++;
}

JNIEXPORT void JNICALL Java_Drive_listen(JNIEnv *jni, jclass class) {
    driver = (*jni)->NewGlobalRef(jni, class);
    event = (*jni)->GetStaticMethodID(jni, class, "event", "(ILjava/lang/Thread;Ljava/lang/Object;IJJJLjava/lang/Object;)V");
}

JNIEXPORT jstring JNICALL Java_Drive_variables(JNIEnv *jni, jclass class) {
    (void)class;
    jmethodID method;
    jlocation at;
    jint count;
    jvmtiLocalVariableEntry *table;
    char text[512] = "";
    if ((*jvmti)->GetFrameLocation(jvmti, NULL, 1, &method, &at)) return NULL;
    if ((*jvmti)->GetLocalVariableTable(jvmti, method, &count, &table)) return NULL;
    for (jvmtiLocalVariableEntry *entry = table; entry < table + count; entry++) {
        if (at < entry->start_location || at >= entry->start_location + entry->length) continue;
        const char *type = entry->generic_signature ? entry->generic_signature : entry->signature;
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s:%s ", entry->name, type);
    }
    return (*jni)->NewStringUTF(jni, text);
}
