; dagmata: runs on graph "nested"
; edge 0 from "0" to "1"
; edge 1 from "1" to "2"
; edge 2 from "2" to "3"
; edge 3 from "3" to "4"
; edge 4 from "4" to "5"
; edge 5 from "5" to "6"
; edge 6 from "1" to "5"
; edge 7 from "2" to "4"
; var e0q0 edge 0 state "p"
; var e1q0 edge 1 state "p"
; var e2q0 edge 2 state "p"
; var e3q1 edge 3 state "p'"
; var e4q1 edge 4 state "p'"
; var e5q1 edge 5 state "p'"
; var e6q2 edge 6 state "q"
; var e7q2 edge 7 state "q"
(set-option :produce-models true)
(set-logic QF_LIA)
(declare-const e0q0 Bool)
(assert e0q0)
(declare-const e1q0 Bool)
(assert e1q0)
(declare-const e2q0 Bool)
(assert e2q0)
(declare-const e3q1 Bool)
(assert e3q1)
(declare-const e4q1 Bool)
(assert e4q1)
(declare-const e5q1 Bool)
(assert e5q1)
(declare-const e6q2 Bool)
(assert e6q2)
(declare-const e7q2 Bool)
(assert e7q2)
(assert e0q0)
(assert (and e0q0 e1q0 e6q2))
(assert (and e1q0 e2q0 e7q2))
(assert (and e2q0 e3q1))
(assert (and e3q1 e7q2 e4q1))
(assert (and e4q1 e6q2 e5q1))
(assert e5q1)
(check-sat)
