; dagmata: runs on graph "k4"
; edge 0 from "0" to "1"
; edge 1 from "0" to "2"
; edge 2 from "0" to "3"
; edge 3 from "1" to "2"
; edge 4 from "1" to "3"
; edge 5 from "2" to "3"
; var e0q0 edge 0 state "b"
; var e0q1 edge 0 state "g"
; var e0q2 edge 0 state "r"
; var e1q0 edge 1 state "b"
; var e1q1 edge 1 state "g"
; var e1q2 edge 1 state "r"
; var e2q0 edge 2 state "b"
; var e2q1 edge 2 state "g"
; var e2q2 edge 2 state "r"
; var e3q0 edge 3 state "b"
; var e3q1 edge 3 state "g"
; var e3q2 edge 3 state "r"
; var e4q0 edge 4 state "b"
; var e4q1 edge 4 state "g"
; var e4q2 edge 4 state "r"
; var e5q0 edge 5 state "b"
; var e5q1 edge 5 state "g"
; var e5q2 edge 5 state "r"
(set-option :produce-models true)
(set-logic QF_LIA)
(declare-const e0q0 Bool)
(declare-const e0q1 Bool)
(declare-const e0q2 Bool)
(assert (and (or e0q0 e0q1 e0q2) (not (and e0q0 e0q1)) (not (and e0q0 e0q2)) (not (and e0q1 e0q2))))
(declare-const e1q0 Bool)
(declare-const e1q1 Bool)
(declare-const e1q2 Bool)
(assert (and (or e1q0 e1q1 e1q2) (not (and e1q0 e1q1)) (not (and e1q0 e1q2)) (not (and e1q1 e1q2))))
(declare-const e2q0 Bool)
(declare-const e2q1 Bool)
(declare-const e2q2 Bool)
(assert (and (or e2q0 e2q1 e2q2) (not (and e2q0 e2q1)) (not (and e2q0 e2q2)) (not (and e2q1 e2q2))))
(declare-const e3q0 Bool)
(declare-const e3q1 Bool)
(declare-const e3q2 Bool)
(assert (and (or e3q0 e3q1 e3q2) (not (and e3q0 e3q1)) (not (and e3q0 e3q2)) (not (and e3q1 e3q2))))
(declare-const e4q0 Bool)
(declare-const e4q1 Bool)
(declare-const e4q2 Bool)
(assert (and (or e4q0 e4q1 e4q2) (not (and e4q0 e4q1)) (not (and e4q0 e4q2)) (not (and e4q1 e4q2))))
(declare-const e5q0 Bool)
(declare-const e5q1 Bool)
(declare-const e5q2 Bool)
(assert (and (or e5q0 e5q1 e5q2) (not (and e5q0 e5q1)) (not (and e5q0 e5q2)) (not (and e5q1 e5q2))))
(assert (and (or e0q0 e1q0 e2q0) (or e0q1 e1q1 e2q1) (or e0q2 e1q2 e2q2)))
(assert (or (and e0q2 (or e3q0 e4q0) (or e3q1 e4q1)) (and e0q1 (or e3q0 e4q0) (or e3q2 e4q2)) (and e0q0 (or e3q1 e4q1) (or e3q2 e4q2))))
(assert (or (and (or e1q1 e3q1) (or e1q2 e3q2) e5q0) (and (or e1q0 e3q0) (or e1q2 e3q2) e5q1) (and (or e1q0 e3q0) (or e1q1 e3q1) e5q2)))
(assert (and (or e2q0 e4q0 e5q0) (or e2q1 e4q1 e5q1) (or e2q2 e4q2 e5q2)))
(check-sat)
