from collections import Counter

import pytest

from seamwatch.primitives import room
from seamwatch.primitives.room import ESTABLISHED, Door, Room, Table, putting_out_of

HOUR, DAY = 3_600, 86_400


class Hotel:
    def __init__(self, most, guests=()):
        self.guests, self.room, self.hits, self.now, self.sessions = dict.fromkeys(guests), Room(), Counter(), 0, 0
        self.table = Table("guests", most, self.guests, putting_out_of(self.guests))

    def visit(self, key, times=1, apart=1):
        for _ in range(times):
            self.now, self.sessions = self.now + apart, self.sessions + 1
            if is_in := Door(self.room, self.hits, self.now, str(self.sessions)).admits(self.table, key):
                self.guests[key] = None
        return is_in


def test_many_uses_in_one_session_count_as_one():
    hotel = Hotel(1)
    hotel.visit("first")
    door = Door(hotel.room, hotel.hits, 5, "one session")
    assert not any(door.admits(hotel.table, "second") for _ in range(50))
    assert hotel.visit("second")


@pytest.mark.parametrize(("gap", "quiet"), [(60, HOUR), (HOUR, 3 * DAY), (7 * DAY, 20 * DAY)])
def test_what_is_established_outlasts_a_lull_however_busy_the_others_are(gap, quiet):
    hotel = Hotel(1)
    hotel.visit("regular", 30, gap)
    hotel.now += quiet
    assert not hotel.visit("busy", 100)
    assert hotel.hits["crowded_out/guests"] == 100 - ESTABLISHED


def test_what_has_been_idle_for_long_gives_way_but_not_to_a_throwaway():
    hotel = Hotel(1)
    hotel.visit("retired", 1_000, HOUR)
    hotel.now += 9 * DAY
    assert not hotel.visit("throwaway", ESTABLISHED - 1)
    assert hotel.visit("live", ESTABLISHED)


def test_what_came_before_uses_were_recorded_stays_for_over_a_week():
    hotel = Hotel(1, ["founder"])
    assert not hotel.visit("live", 7, DAY)
    assert not hotel.visit("live", 12, HOUR)
    assert hotel.visit("live", 3, DAY)


@pytest.mark.parametrize("sessions_of_each", [1, 3, 12])
def test_a_slow_newcomer_comes_to_stay_in_a_flood_that_overflows_the_waiting_list(monkeypatch, sessions_of_each):
    monkeypatch.setattr(room, "_MOST_WAITING", 64)
    hotel, stays = Hotel(8), []
    for day in range(45):
        for number in range(100):
            hotel.visit((day, number), sessions_of_each)
            hotel.now += DAY // 100
        stays.append("daily" in hotel.guests)
        hotel.visit("daily")
    assert all(stays[-15:])
    assert (len(hotel.guests), len(hotel.room.uses)) == (8, 8)
    assert len(hotel.room.waiting) <= 64
