import java.util.List;
import java.util.Map;
import java.util.Set;

class Immutable {
    static Object all() {
        return new Object[] {List.of(), List.of(1), List.of(1, 2), List.of(1, 2, 3), Set.of(1), Set.of(), Map.of(1, 2), Map.of()};
    }
}
