function* primes() {
    for (var n = 2, found = []; ; n++) {
        if (found.every(function (p) { return n % p; })) { found.push(n); yield n; }
    }
}
var sum = 0, next = primes();
for (var i = 0; i < 200; i++) sum += next.next().value;
var counts = {};
"the quick brown fox jumps over the lazy dog and the end".replace(/\w+/g, function (word) {
    counts[word] = (counts[word] || 0) + 1;
});
try { null.x; } catch (e) { print(e); }
try { new java.util.ArrayList(-1); } catch (e) { print(e); }
print(JSON.stringify(counts), new java.util.TreeSet(java.util.Arrays.asList(Object.keys(counts))), eval("6 * 7"));
print("answer", sum);
