preset: bank
frames: 2400
frames_per_site: 60
seed: 502
camera: {width: 640, height: 400, time: [afternoon, afternoon, afternoon, afternoon, afternoon, evening, evening, night], weather: [clear, clear, clear, clear, cloudy, cloudy, cloudy, foggy]}
kinds: {motorboat: 1, tug: 1, warship: 0.7, yacht: 1, sailboat: 1, fishing_boat: 1, ferry: 1.5, cargo_ship: 8, buoy: 1.5, rock: 1}
