from reactloop.models.local.seating import Seats


def test_each_conversation_keeps_a_seat_of_its_own():
    seats, talks = Seats(8), [["prompt", f"question {n}"] for n in range(4)]
    for _ in range(3):
        numbers = []
        for talk in talks:
            with seats.taken(list(talk)) as number:
                numbers.append(number)
            talk += ["reply", "observation"]
        assert numbers == [0, 1, 2, 3]
