; dagmata: runs on graph ""
; edge 0 from "0" to "1"
; edge 1 from "0" to "2"
; edge 2 from "0" to "3"
; edge 3 from "0" to "4"
; edge 4 from "0" to "5"
; var e0q0 edge 0 state "q0"
; var e0q1 edge 0 state "q1"
; var e1q0 edge 1 state "q0"
; var e1q1 edge 1 state "q1"
; var e2q0 edge 2 state "q0"
; var e2q1 edge 2 state "q1"
; var e3q0 edge 3 state "q0"
; var e3q1 edge 3 state "q1"
; var e4q0 edge 4 state "q0"
; var e4q1 edge 4 state "q1"
(set-option :produce-models true)
(set-logic QF_LIA)
(declare-const e0q0 Bool)
(declare-const e0q1 Bool)
(assert (and (or e0q0 e0q1) (not (and e0q0 e0q1))))
(declare-const e1q0 Bool)
(declare-const e1q1 Bool)
(assert (and (or e1q0 e1q1) (not (and e1q0 e1q1))))
(declare-const e2q0 Bool)
(declare-const e2q1 Bool)
(assert (and (or e2q0 e2q1) (not (and e2q0 e2q1))))
(declare-const e3q0 Bool)
(declare-const e3q1 Bool)
(assert (and (or e3q0 e3q1) (not (and e3q0 e3q1))))
(declare-const e4q0 Bool)
(declare-const e4q1 Bool)
(assert (and (or e4q0 e4q1) (not (and e4q0 e4q1))))
(assert (and (>= (+ (ite e0q0 1 0) (ite e1q0 1 0) (ite e2q0 1 0) (ite e3q0 1 0) (ite e4q0 1 0)) 3) (>= (+ (ite e0q1 1 0) (ite e1q1 1 0) (ite e2q1 1 0) (ite e3q1 1 0) (ite e4q1 1 0)) 2)))
(assert (or e0q0 e0q1))
(assert (or e1q0 e1q1))
(assert (or e2q0 e2q1))
(assert (or e3q0 e3q1))
(assert (or e4q0 e4q1))
(check-sat)
