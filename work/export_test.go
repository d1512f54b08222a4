package work

const RaceDetector = raceDetector
