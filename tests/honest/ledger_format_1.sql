-- A ledger as format version 1 wrote it. Every later version must open it: never regenerate it.
PRAGMA application_id = 1852206187;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE looks (
        test_set INTEGER NOT NULL REFERENCES test_sets, settings TEXT NOT NULL,
        contents TEXT NOT NULL, overall_level REAL NOT NULL, number INTEGER NOT NULL,
        time TEXT NOT NULL, models TEXT NOT NULL, metric TEXT NOT NULL, percent INTEGER NOT NULL,
        n INTEGER NOT NULL, value REAL NOT NULL, low REAL NOT NULL, high REAL NOT NULL,
        se REAL NOT NULL, level REAL NOT NULL, p_value REAL, verdict TEXT,
        departures TEXT NOT NULL);
INSERT INTO "looks" VALUES(1,'{"level": 0.95, "margin": 0.0, "sigma": 0.0, "test_share": 0.0, "resamples": 10000.0, "alternative": "two-sided", "method": "auto", "task_weights": "size", "metric": "mean", "lower_is_better": false, "paired": true, "sequential": false, "bounds": null, "rng": 0}','[[20, 1665527925859018220], [20, 4921219530381076717]]',0.95,1,'2027-01-02T08:28:13+00:00','["old", "new"]','mean',1,20,0.1,-2.94062247091646522534e-01,4.63833035953959249564e-01,1.39642400437689412351e-01,0.99,0.536101864250067,'inconclusive','[]');
INSERT INTO "looks" VALUES(1,'{"level": 0.95, "margin": 0.0, "sigma": 0.0, "test_share": 0.0, "resamples": 10000.0, "alternative": "two-sided", "method": "auto", "task_weights": "size", "metric": "mean", "lower_is_better": false, "paired": true, "sequential": false, "bounds": null, "rng": 0}','[[20, 1665527925859018220], [20, 8349173371671613126]]',0.95,2,'2027-01-02T08:28:13+00:00','["old", "new"]','mean',1,20,0.15,-2.31919397683084393957e-01,4.92440319264119186204e-01,1.27964838920697265844e-01,0.99,2.98617674448810155318e-01,'inconclusive','[]');
CREATE TABLE test_sets (
        number INTEGER PRIMARY KEY, items INTEGER, numbered INTEGER, sketch BLOB, plan TEXT);
INSERT INTO "test_sets" VALUES(1,20,0,X'CC67247D02620B032BA44423FE98BA189F97AE5B86A1CD2EEF5C1932230BD5406941C0B1BE92144381AD14F2CABFEB54A3C7AAEEB788A6562F0DAE1912766F683B05A14C19E44A6B48B9A7BAC288537BCF004D6F8D3A1F959B59636FC6070B9807B691F96BABA5A2841859F558D223A5724D8227F4D2CAA6E4D6B78F412577BE38751FF7DA545EC601176DC5D6459FD6E7E23E3F950979F737C145E9E47D8FFF','{"looks": 5, "metric": "accuracy", "margin": null, "level": null, "sealed": false}');
COMMIT;
