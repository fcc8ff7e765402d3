/* Prints `STAGE CALL -> CODE` for good and bad calls in every phase. */
#include "host.h"

static JavaVM *vm;
static jvmtiEnv *first;
static const char *stage;
static jrawMonitorID monitor;

#define SHOW(label, value) (printf("%s %s -> %d\n", stage, label, (int)(value)), fflush(stdout))
#define VALUE(value) SHOW(#value, value)
#define ON(env, function, ...) SHOW(#function "(" #__VA_ARGS__ ")", (*env)->function(env, __VA_ARGS__))
#define TRY(function, ...) SHOW(#function "(" #__VA_ARGS__ ")", (*first)->function(first, __VA_ARGS__))
#define FREE(memory) (*first)->Deallocate(first, (unsigned char *)(memory))
#define CAN(...) &(jvmtiCapabilities){__VA_ARGS__}

static jint number;
static jlong wide;
static void *data;
static char *text;
static jthread some;
static jmethodID method;
static jvmtiCapabilities held;
static jvmtiFrameInfo frames[2];

static void JNICALL idle(jvmtiEnv *env, JNIEnv *jni, void *argument) { (void)env, (void)jni, (void)argument; }

static void show_timer(const jvmtiTimerInfo *timer) {
    VALUE(timer->kind);
    VALUE(timer->max_value == -1);
    VALUE(timer->may_skip_forward || timer->may_skip_backward);
}

static void machine(void) {
    jvmtiTimerInfo timer = {0};
    jvmtiJlocationFormat format;
    jlong later;
    char **names = NULL;
    int has_path = 0;
    TRY(GetTime, &wide);
    for (later = wide; later == wide && !(*first)->GetTime(first, &later);) continue;
    VALUE(later > wide);
    TRY(GetTimerInfo, &timer);
    show_timer(&timer);
    TRY(GetCurrentThreadCpuTimerInfo, &timer);
    show_timer(&timer);
    TRY(GetThreadCpuTimerInfo, &timer);
    show_timer(&timer);
    TRY(GetAvailableProcessors, &number);
    VALUE(number > 0);
    TRY(GetJLocationFormat, &format);
    VALUE(format);
    TRY(SetVerboseFlag, JVMTI_VERBOSE_OTHER, JNI_TRUE);
    TRY(SetVerboseFlag, 3, JNI_TRUE);
    TRY(SetSystemProperty, "java.library.path", "/elsewhere");
    TRY(SetSystemProperty, "java.vm.name", "Other");
    TRY(SetSystemProperty, "no.such.property", "1");
    TRY(GetSystemProperty, "no.such.property", &text);
    text = NULL, number = 0;
    TRY(GetSystemProperty, "java.library.path", &text);
    VALUE(text && !strcmp(text, "/elsewhere"));
    FREE(text);
    TRY(GetSystemProperties, &number, &names);
    for (int i = 0; i < number; i++) has_path |= !strcmp(names[i], "java.library.path"), FREE(names[i]);
    FREE(names);
    VALUE(has_path);
}

static void any_phase(const char *name) {
    jvmtiPhase phase;
    unsigned char *memory;
    stage = name;
    TRY(GetPhase, &phase);
    VALUE(phase);
    TRY(GetPhase, NULL);
    TRY(GetVersionNumber, NULL);
    TRY(Allocate, -1, &memory);
    TRY(Allocate, 1, NULL);
    TRY(Allocate, 0, &memory);
    VALUE(memory == NULL);
    TRY(Allocate, 24, &memory);
    TRY(Deallocate, memory);
    TRY(Deallocate, NULL);
    TRY(GetErrorName, 4242, &text);
    TRY(GetErrorName, 0, NULL);
    TRY(SetEnvironmentLocalStorage, &number);
    TRY(GetEnvironmentLocalStorage, &data);
    VALUE(data == &number);
    TRY(GetEnvironmentLocalStorage, NULL);
    TRY(GetCapabilities, NULL);
    TRY(GetPotentialCapabilities, &held);
    TRY(AddCapabilities, NULL);
    TRY(RelinquishCapabilities, NULL);
    TRY(CreateRawMonitor, NULL, &monitor);
    TRY(RawMonitorEnter, NULL);
    TRY(RawMonitorEnter, monitor);
    TRY(RawMonitorExit, monitor);
    TRY(RawMonitorExit, monitor);
    TRY(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_METHOD_EXIT, NULL);
    TRY(GetAllThreads, NULL, NULL);
    TRY(GetLoadedClasses, NULL, NULL);
    TRY(GetClassStatus, NULL, &number);
    TRY(GetMethodName, NULL, NULL, NULL, NULL);
    TRY(GetObjectHashCode, NULL, &number);
    TRY(GetFrameCount, NULL, &number);
    TRY(GenerateEvents, JVMTI_EVENT_VM_INIT);
    TRY(SetBreakpoint, NULL, 0);
    TRY(PopFrame, NULL);
    TRY(GetTag, NULL, &wide);
    machine();
}

static void environments(void) {
    jvmtiEnv *other;
    VALUE((*vm)->GetEnv(vm, &data, 0x30010300));
    VALUE((*vm)->GetEnv(vm, &data, 0x30020000));
    VALUE((*vm)->GetEnv(vm, &data, 0x30FF0000));
    VALUE((*vm)->GetEnv(vm, (void **)&other, JVMTI_VERSION_1_0));
    VALUE(other != first);
    ON(other, GetEnvironmentLocalStorage, &data);
    VALUE(data == NULL);
    ON(other, AddCapabilities, CAN(.can_suspend = 1));
    TRY(GetPotentialCapabilities, &held);
    VALUE(held.can_suspend);
    TRY(AddCapabilities, CAN(.can_suspend = 1, .can_tag_objects = 1));
    TRY(GetCapabilities, &held);
    VALUE(held.can_tag_objects);
    ON(other, RelinquishCapabilities, CAN(.can_suspend = 1, .can_pop_frame = 1));
    TRY(AddCapabilities, CAN(.can_suspend = 1));
    TRY(RelinquishCapabilities, CAN(.can_suspend = 1));
    ON(other, AddCapabilities, CAN(.can_suspend = 1));
    ON(other, SetEventCallbacks, NULL, 0);
    ON(other, SetEventCallbacks, &(jvmtiEventCallbacks){0}, -1);
    VALUE((*other)->DisposeEnvironment(other));
    /* HotSpot frees a disposed environment at a later safepoint, and there is none during Agent_OnLoad. */
    ON(other, GetVersionNumber, &number);
    VALUE((*other)->DisposeEnvironment(other));
    TRY(AddCapabilities, CAN(.can_suspend = 1));
    TRY(RelinquishCapabilities, CAN(.can_suspend = 1));
}

static void error_names(void) {
    for (int code = 0; code <= 116; code++) {
        /* These came after JDK 8. */
        if (code == 26 || code == 72 || code == 73 || code == 80) continue;
        if ((*first)->GetErrorName(first, code, &text) != JVMTI_ERROR_NONE) continue;
        SHOW(text, code);
        FREE(text);
    }
}

static void events(jthread main, jthread unstarted, jclass object) {
    TRY(SetEventNotificationMode, 7, JVMTI_EVENT_CLASS_LOAD, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, 0, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, 999, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, 77, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_METHOD_EXIT, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, main);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, main);
    TRY(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, main);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_LOAD, object);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_LOAD, unstarted);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_LOAD, main);
    TRY(GenerateEvents, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    TRY(GenerateEvents, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
}

static void monitors(jthread main) {
    jrawMonitorID own;
    TRY(CreateRawMonitor, "own", NULL);
    TRY(CreateRawMonitor, "own", &own);
    TRY(RawMonitorWait, own, 1);
    TRY(RawMonitorNotify, own);
    TRY(RawMonitorNotifyAll, own);
    TRY(RawMonitorEnter, own);
    TRY(RawMonitorEnter, own);
    TRY(RawMonitorWait, own, 1);
    TRY(RawMonitorNotify, own);
    TRY(RawMonitorNotifyAll, own);
    TRY(InterruptThread, main);
    TRY(GetThreadState, main, &number);
    VALUE(number & JVMTI_THREAD_STATE_INTERRUPTED);
    TRY(RawMonitorWait, own, 0);
    TRY(GetThreadState, main, &number);
    VALUE(number & JVMTI_THREAD_STATE_INTERRUPTED);
    TRY(RawMonitorWait, own, 1);
    TRY(RawMonitorExit, own);
    TRY(DestroyRawMonitor, own);
    TRY(DestroyRawMonitor, NULL);
}

static void threads(jthread main, jthread unstarted, jclass object) {
    TRY(GetCurrentThread, &some);
    TRY(GetCurrentThread, NULL);
    TRY(GetThreadInfo, main, NULL);
    TRY(GetThreadInfo, object, &(jvmtiThreadInfo){0});
    TRY(GetThreadState, unstarted, &number);
    VALUE(number);
    TRY(SetThreadLocalStorage, main, &wide);
    TRY(GetThreadLocalStorage, NULL, &data);
    VALUE(data == &wide);
    TRY(GetThreadLocalStorage, NULL, NULL);
    TRY(GetThreadLocalStorage, object, &data);
    TRY(GetThreadLocalStorage, unstarted, &data);
    TRY(SetThreadLocalStorage, unstarted, &wide);
    TRY(RunAgentThread, unstarted, NULL, NULL, 5);
    TRY(RunAgentThread, unstarted, idle, NULL, 0);
    TRY(RunAgentThread, unstarted, idle, NULL, 11);
    TRY(RunAgentThread, object, idle, NULL, 5);
    TRY(RunAgentThread, NULL, idle, NULL, 5);
    TRY(GetFrameCount, unstarted, &number);
    TRY(GetFrameLocation, main, -1, &method, &wide);
    TRY(GetFrameLocation, main, 0, &method, &wide);
    TRY(GetStackTrace, main, 0, -1, frames, &number);
    TRY(GetStackTrace, main, 0, 2, NULL, &number);
    TRY(GetStackTrace, main, 1, 2, frames, &number);
    TRY(GetStackTrace, main, -1, 2, frames, &number);
    TRY(GetStackTrace, main, 0, 2, frames, &number);
    VALUE(number);
    TRY(NotifyFramePop, main, -1);
    TRY(NotifyFramePop, main, 0);
    TRY(NotifyFramePop, object, 0);
#ifdef JNI_VERSION_21
    TRY(AddCapabilities, CAN(.can_suspend = 1));
    TRY(SuspendAllVirtualThreads, 0, NULL);
    TRY(ResumeAllVirtualThreads, 0, NULL);
#endif
}

static jclass find_class(const char *signature) {
    jclass *all, found = NULL;
    (*first)->GetLoadedClasses(first, &number, &all);
    for (int i = 0; i < number; i++) {
        (*first)->GetClassSignature(first, all[i], &text, NULL);
        if (!strcmp(text, signature)) found = all[i];
        FREE(text);
    }
    FREE(all);
    return found;
}

static jmethodID find_method(jclass type, const char *name) {
    jmethodID *all, found = NULL;
    (*first)->GetClassMethods(first, type, &number, &all);
    for (int i = 0; i < number; i++) {
        (*first)->GetMethodName(first, all[i], &text, NULL, NULL);
        if (!strcmp(text, name)) found = all[i];
        FREE(text);
    }
    FREE(all);
    return found;
}

static void classes(jthread main, jclass object) {
    jmethodID java = find_method(object, "toString"), native = find_method(object, "hashCode");
    jvmtiLineNumberEntry *lines;
    jboolean is_native;
    TRY(GetClassSignature, main, NULL, NULL);
    TRY(GetClassSignature, object, NULL, &text);
    VALUE(text == NULL);
    TRY(GetClassStatus, object, &number);
    VALUE(number);
    TRY(GetSourceFileName, object, &text);
    VALUE(strcmp(text, "Object.java"));
    FREE(text);
    TRY(GetClassMethods, object, &number, NULL);
    TRY(GetMethodDeclaringClass, java, &some);
    TRY(GetMethodDeclaringClass, java, NULL);
    TRY(IsMethodNative, native, &is_native);
    VALUE(is_native);
    TRY(GetLineNumberTable, native, &number, &lines);
    TRY(GetLineNumberTable, java, &number, &lines);
    FREE(lines);
    TRY(GetObjectHashCode, main, &number);
    TRY(GetObjectHashCode, main, NULL);
    TRY(SetBreakpoint, java, -1);
    TRY(SetBreakpoint, java, 9999);
    TRY(SetBreakpoint, java, 0);
    TRY(SetBreakpoint, java, 0);
    TRY(ClearBreakpoint, java, 0);
    TRY(ClearBreakpoint, java, 0);
    TRY(SetFieldAccessWatch, NULL, NULL);
    TRY(SetFieldAccessWatch, object, NULL);
    TRY(ClearFieldModificationWatch, object, NULL);
    TRY(GetClassModifiers, object, &number);
}

static void JNICALL vm_start(jvmtiEnv *env, JNIEnv *jni) {
    (void)env, (void)jni;
    any_phase("start");
}

static void JNICALL vm_init(jvmtiEnv *env, JNIEnv *jni, jthread main) {
    (void)env;
    any_phase("live");
    jthread unstarted = new_thread(jni, "unstarted");
    jclass object = find_class("Ljava/lang/Object;");
    VALUE((*vm)->GetEnv(vm, &data, JNI_VERSION_1_6));
    VALUE(data == jni);
    VALUE((*vm)->GetEnv(vm, &data, 0x00FF0000));
    VALUE((*vm)->AttachCurrentThread(vm, &data, NULL));
    events(main, unstarted, object);
    monitors(main);
    threads(main, unstarted, object);
    classes(main, object);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *java, char *options, void *reserved) {
    (void)reserved;
    vm = java;
    stage = "onload";
    VALUE(options == NULL);
    VALUE((*vm)->GetEnv(vm, (void **)&first, JVMTI_VERSION));
    TRY(CreateRawMonitor, "shared", &monitor);
    TRY(AddCapabilities, CAN(.can_generate_breakpoint_events = 1, .can_generate_frame_pop_events = 1));
    TRY(AddCapabilities, CAN(.can_generate_field_access_events = 1));
    TRY(AddCapabilities, CAN(.can_get_line_numbers = 1, .can_get_source_file_name = 1));
    TRY(AddCapabilities, CAN(.can_get_current_thread_cpu_time = 1, .can_get_thread_cpu_time = 1, .can_signal_thread = 1));
    any_phase("onload");
    environments();
    error_names();
    jvmtiEventCallbacks callbacks = {.VMStart = vm_start, .VMInit = vm_init};
    TRY(SetEventCallbacks, &callbacks, sizeof callbacks);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_START, NULL);
    TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *java) {
    (void)java;
    any_phase("dead");
    VALUE((*vm)->GetEnv(vm, &data, JVMTI_VERSION_1_2));
}
