import java.io.File;
import java.util.*;
import java.util.zip.*;
import org.jacoco.agent.AgentJar;
import org.jacoco.core.analysis.*;
import org.jacoco.core.tools.ExecFileLoader;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.*;

/**
 * With one path, puts JaCoCo's agent there. With a run's data and a jar, prints for each line of each method: its file,
 * number, class and method, JaCoCo's verdict, and whether a jump lands in its middle.
 */
public class Jacoco {
    public static void main(String[] args) throws Exception {
        if (args.length == 1) {
            AgentJar.extractTo(new File(args[0]));
            return;
        }
        ExecFileLoader run = new ExecFileLoader();
        run.load(new File(args[0]));
        Map<String, IMethodCoverage> verdicts = new HashMap<>();
        new Analyzer(run.getExecutionDataStore(), type -> {
            type.getMethods().forEach(method -> verdicts.put(type.getName() + method.getName() + method.getDesc(), method));
        }).analyzeAll(new File(args[1]));

        StringBuilder out = new StringBuilder();
        try (ZipFile jar = new ZipFile(args[1])) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                if (entry.getName().endsWith(".class")) {
                    ClassNode type = new ClassNode();
                    new ClassReader(jar.getInputStream(entry)).accept(type, 0);
                    type.methods.forEach(method -> print(type, method, verdicts.get(type.name + method.name + method.desc), out));
                }
            }
        }
        System.out.print(out);
    }

    static void print(ClassNode type, MethodNode method, IMethodCoverage verdict, StringBuilder out) {
        // Neither of the two counts a bridge.
        if ((method.access & Opcodes.ACC_BRIDGE) != 0) {
            return;
        }
        Set<LabelNode> targets = new HashSet<>();
        for (AbstractInsnNode node : method.instructions) {
            if (node instanceof JumpInsnNode) {
                targets.add(((JumpInsnNode) node).label);
            } else if (node instanceof TableSwitchInsnNode) {
                targets.add(((TableSwitchInsnNode) node).dflt);
            } else if (node instanceof LookupSwitchInsnNode) {
                targets.add(((LookupSwitchInsnNode) node).dflt);
            }
        }
        Map<Integer, Boolean> lines = new TreeMap<>();
        int current = 0;
        for (AbstractInsnNode node : method.instructions) {
            if (node instanceof LineNumberNode) {
                current = ((LineNumberNode) node).line;
                lines.putIfAbsent(current, false);
            } else if (targets.contains(node) && !(node.getNext() instanceof LineNumberNode)) {
                lines.replace(current, true);
            }
        }
        String file = type.name.substring(0, type.name.lastIndexOf('/') + 1) + type.sourceFile;
        lines.forEach((line, isJoined) -> {
            int status = verdict == null ? ICounter.EMPTY : verdict.getLine(line).getInstructionCounter().getStatus();
            String word = status == ICounter.EMPTY ? "filtered" : status == ICounter.NOT_COVERED ? "missed" : "covered";
            out.append(String.join(" ", file, "" + line, type.name.replace('/', '.'), method.name, word, "" + isJoined)).append('\n');
        });
    }
}
