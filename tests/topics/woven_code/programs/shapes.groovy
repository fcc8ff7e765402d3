trait Named { String getLabel() { "${getClass().simpleName} of ${area()}" } }
class Square implements Named { int side; def area() { side * side } }
class Missing { def methodMissing(String name, args) { name.reverse() } }

def squares = (1..20).collect { new Square(side: it) }
println squares.groupBy { it.side % 3 }.collectEntries { key, group -> [key, group.sum { it.area() }] }
try { squares[0].nothing() } catch (MissingMethodException e) { println e.method }
println "answer ${squares[6].label} ${new Missing().olleh()}"
