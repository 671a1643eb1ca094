"""Time the diameter of Am(o*), and the decision of the same order under all dynamics."""

import exactirl
from exactirl.ambiguity.diameters.optimal import optimal_policy_diameter
from exactirl.rewards.all_dynamics.verdict import order_under_all_dynamics
from tests.benchmarks.timing import seconds, show


def diameters():
    models = {
        f"random, {states} × {actions}": exactirl.example("random", states=states, actions=actions, seed=7)
        for states, actions in ((3, 3), (4, 4), (6, 3), (12, 2))
    }
    models |= {f"grid, {size**2:,} states": exactirl.example("gridworld", size=size) for size in (5, 10, 50)}
    lake = exactirl.example("frozenlake")
    questions = {name: (model,) for name, model in models.items()}
    questions["frozen lake, one class"] = lake, exactirl.optimal_actions(lake, "goal")
    for name, asked in questions.items():
        found = []
        taken = seconds(lambda asked=asked, found=found: found.append(optimal_policy_diameter(*asked)))
        yield name, found[0].at_least.decimal(8), found[0].at_most.decimal(12), taken


def orders():
    for size in (10, 100, 316):
        model = exactirl.example("gridworld", size=size)
        mean = exactirl.Reward.of(model.layout, model.expected("terrain"))
        yield (
            f"grid, {size**2:,} states",
            seconds(lambda model=model: order_under_all_dynamics(model, "goal", "shaped")),
            seconds(lambda model=model, mean=mean: order_under_all_dynamics(model, "terrain", mean)),
            seconds(lambda model=model, mean=mean: order_under_all_dynamics(model, "terrain", mean).model),
        )


if __name__ == "__main__":
    show(["model", "at least", "at most", "seconds"], list(diameters()))
    show(["model", "yes", "no", "no, with its checked witness"], list(orders()))
