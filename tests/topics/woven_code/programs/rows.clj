(defprotocol Area (area [shape]))
(defrecord Square [side] Area (area [_] (* side side)))
(defmulti kind even?)
(defmethod kind true [_] :even)
(defmethod kind false [_] :odd)

(println (into (sorted-map) (frequencies (map (comp kind area ->Square) (range 101)))))
(println (try (/ 1 0) (catch ArithmeticException e (.getMessage e))))
;; The rows are twice the heap, and only the closure holds their head.
(defn summer [rows] (fn [] (reduce (fn [sum row] (+ sum (count row))) 0 rows)))
(println "answer" ((summer (repeatedly 8000 #(byte-array 65536)))))
