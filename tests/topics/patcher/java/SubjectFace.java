interface SubjectFace {
    default int divide(int x) {
        return 6 / (2 - x);
    }
}
