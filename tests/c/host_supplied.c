/* Calls a function of each topic of JVMTI in `supplying_vm`, and prints what it gets. References are numbers there. */
#include <stdint.h>

#include "host.h"

#define REF(number) ((void *)(intptr_t)(number))
#define NUMBER(reference) ((int)(intptr_t)(reference))
#define SAY(...) (printf(__VA_ARGS__), puts(""), fflush(stdout))
#define FREE(memory) (*env)->Deallocate(env, (unsigned char *)(memory))
/* Says nothing of a call that succeeds. */
#define CALL(function, ...) report(#function, (*env)->function(env, __VA_ARGS__))

static void report(const char *function, jvmtiError error) {
    if (error) SAY("%s -> %d", function, error);
}

static jvmtiIterationControl JNICALL each_object(jlong class_tag, jlong size, jlong *tag, void *data) {
    (void)class_tag, (void)tag;
    SAY("%s of %d bytes", (char *)data, (int)size);
    return JVMTI_ITERATION_CONTINUE;
}

static void threads(jvmtiEnv *env) {
    jvmtiError results[3] = {1, 1, 1};
    CALL(SuspendThreadList, 2, (jthread[]){REF(1), NULL}, results);
    CALL(ResumeThreadList, 2, (jthread[]){REF(1), REF(2)}, results);
    SAY("results %d %d %d", results[0], results[1], results[2]);

    jvmtiThreadGroupInfo group;
    CALL(GetThreadGroupInfo, REF(3), &group);
    SAY("%s in %d, priority %d, daemon %d", group.name, NUMBER(group.parent), group.max_priority, group.is_daemon);
    FREE(group.name);

    jvmtiStackInfo *stacks;
    CALL(GetThreadListStackTraces, 2, (jthread[]){REF(1), NULL}, 2, &stacks);
    CALL(GetThreadListStackTraces, 2, (jthread[]){REF(3), REF(1)}, 2, &stacks);
    for (jvmtiStackInfo *stack = stacks; stack < stacks + 2; stack++) {
        for (int i = 0; i < stack->frame_count; i++) {
            jvmtiFrameInfo frame = stack->frame_buffer[i];
            SAY("thread %d in state %d: %d@%d", NUMBER(stack->thread), stack->state, NUMBER(frame.method), (int)frame.location);
        }
    }
    FREE(stacks);

    jlong value;
    CALL(ForceEarlyReturnDouble, REF(2), 2.5);
    CALL(GetLocalLong, NULL, -1, 4, &value);
    CALL(GetLocalLong, NULL, 1, 4, &value);
    SAY("local %lld", (long long)value);
    CALL(GetThreadCpuTime, REF(2), &value);
    SAY("time %d", (int)value);
    CALL(GetCurrentThreadCpuTime, &value);
    SAY("own time %d", (int)value);
}

static void heap(jvmtiEnv *env) {
    jint count;
    jobject *objects;
    CALL(SetTag, NULL, 70);
    CALL(SetTag, REF(7), 70);
    CALL(SetTag, REF(8), 80);
    CALL(GetObjectsWithTags, 2, (jlong[]){60, 70}, &count, &objects, NULL);
    SAY("%d tagged: %d", count, NUMBER(objects[0]));
    FREE(objects);
    CALL(IterateOverHeap, JVMTI_HEAP_OBJECT_EITHER, each_object, "object");

    jvmtiMonitorUsage usage;
    CALL(GetObjectMonitorUsage, REF(7), &usage);
    SAY("owner %d times %d, %d waiting: %d, %d to notify: %d", NUMBER(usage.owner), usage.entry_count, usage.waiter_count,
        NUMBER(usage.waiters[0]), usage.notify_waiter_count, NUMBER(usage.notify_waiters[1]));
    FREE(usage.waiters), FREE(usage.notify_waiters);
}

static void classes(jvmtiEnv *env) {
    CALL(SetBreakpoint, REF(9), 6);
    CALL(SetBreakpoint, REF(9), 6);
    CALL(SetFieldAccessWatch, REF(5), REF(8));
    CALL(RedefineClasses, 1, &(jvmtiClassDefinition){REF(5), 2, NULL});
    CALL(RedefineClasses, 1, &(jvmtiClassDefinition){REF(5), 2, (unsigned char[]){202, 254}});

    jint count, length;
    unsigned char *pool;
    CALL(GetConstantPool, REF(5), &count, &length, &pool);
    SAY("pool of %d in %d bytes from %d", count, length, pool[0]);
    FREE(pool);

    jboolean is_synthetic = JNI_FALSE;
    CALL(IsFieldSynthetic, REF(5), REF(8), &is_synthetic);
    SAY("synthetic %d", is_synthetic);

    jvmtiLocalVariableEntry *all;
    CALL(GetLocalVariableTable, REF(9), &count, &all);
    SAY("%d variable: %s %s generic %d from %d for %d in %d", count, all->signature, all->name, all->generic_signature != NULL,
        (int)all->start_location, all->length, all->slot);
    FREE(all->name), FREE(all->signature), FREE(all);
    CALL(SetNativeMethodPrefixes, 2, (char *[]){"a_", "b_"});
    /* Modified UTF-8 has a pair of surrogates for the crab. */
    CALL(AddToBootstrapClassLoaderSearch, "\xed\xa0\xbe\xed\xb6\x80.jar");
}

static void machine(jvmtiEnv *env) {
    jrawMonitorID monitor;
    CALL(CreateRawMonitor, "lock", &monitor);
    CALL(DestroyRawMonitor, monitor);

    jniNativeInterface *table;
    CALL(GetJNIFunctionTable, &table);
    SAY("JNI table of %d", NUMBER(table->GetObjectRefType));
    FREE(table);
    CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_LOAD, REF(2));

    jint count;
    jvmtiExtensionFunctionInfo *all;
    CALL(GetExtensionFunctions, &count, &all);
    SAY("%d extension: %s(%s) may fail with %d. %s %d", count, all->id, all->params->name, all->errors[0], all->short_description,
        all->func(env, 1));
    FREE(all->params->name), FREE(all->params), FREE(all->errors), FREE(all->id), FREE(all->short_description), FREE(all);

    char **names;
    CALL(GetSystemProperties, &count, &names);
    for (int i = 0; i < count; i++) SAY("property %s", names[i]), FREE(names[i]);
    FREE(names);

    /* JDK 8's header has neither slot. */
    typedef jvmtiError(JNICALL * Module)(jvmtiEnv *, jobject, const char *, jobject *);
    typedef jvmtiError(JNICALL * Sampling)(jvmtiEnv *, jint);
    jobject module;
    report("GetNamedModule", ((const Module *)*env)[40 - 1](env, NULL, "java/lang", &module));
    report("SetHeapSamplingInterval", ((const Sampling *)*env)[156 - 1](env, 4096));
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    jvmtiEnv *env;
    jvmtiCapabilities all;
    if ((*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION)) return JNI_ERR;
    CALL(GetPotentialCapabilities, &all);
    CALL(AddCapabilities, &all);
    threads(env), heap(env), classes(env), machine(env);
    CALL(RelinquishCapabilities, &(jvmtiCapabilities){.can_tag_objects = 1});
    CALL(SetTag, REF(7), 71);
    return (jint)(*env)->DisposeEnvironment(env);
}
