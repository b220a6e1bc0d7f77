"""Takes in rows, from `request` or from the plan's file, and brings the tasks into line with them."""

from collections.abc import Collection
from datetime import date

from msgspec.structs import astuple, replace

from sutler.agents.files.plans import Plan
from sutler.agents.files.spelling import fold
from sutler.agents.files.text import quoted
from sutler.agents.seeker import transcript
from sutler.agents.seeker.config import tellable, without_secrets
from sutler.agents.seeker.queries import listed_rows
from sutler.agents.seeker.records import Holding, PlanRow, TaskRecord
from sutler.agents.seeker.revisions import (
    Action,
    action_for,
    cut_short,
    date_attributes,
    describe_differences,
    differences,
    loosely,
    misfit,
    misspelt,
    same_wall_time,
    within,
)
from sutler.agents.seeker.scheduler import Scheduler
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task


class Intake:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._tasks, self._context = scheduler, scheduler.tasks, scheduler.context
        scheduler.on_regranted = self._check_terms
        self._listed = listed_rows(self._context.journal)
        """The plan's rows as they were last read, so that an edit costs only the rows that it changed."""

    def submit(
        self, tasks: list[Task], retry: bool = False, check: bool = False, rehearse: str | None = None
    ) -> None:
        """Take all of the tasks or, raising `BadInput`, none."""
        scheduler, setting = self._scheduler, self._scheduler.config.setting
        if rehearse and rehearse not in setting.providers:
            raise BadInput(f"{quoted(rehearse)} is not a provider")
        admitted: dict[str, tuple[TaskRecord | None, PlanRow]] = {}
        problems = []
        for row in map(PlanRow.of, without_secrets(tasks, setting)):
            record, twin = admitted.get(fold(row.id)) or (self._tasks.find_alike(row.id), row)
            fault = (record and misspelt(record, row)) or misfit(row, self._context.coalition)
            if fault := fault or ("it is given twice, differently" if twin != row else None):
                problems.append(f"task {quoted(row.id)}: {fault}")
            admitted[fold(row.id)] = record, row
        if problems:
            raise BadInput(*problems)
        if check:
            return
        if retry:
            scheduler.forget_absences()
        attributes = tellable(setting)
        for known, row in admitted.values():
            record = known and self._tasks.find(row.id)  # an earlier row may have changed one of its set
            action = action_for(record, row, attributes, from_plan=False)
            if record and record.plan == "listed" and action in ("amend", "restart"):
                record.plan_row = record.plan_row or record.task
            elif record and record.plan in ("dropped", "pruned"):
                record.plan, record.plan_row = "", None
            self._apply(record, row, action, attributes, retry, rehearse)

    def follow_plan(self, plan: Plan) -> list[str]:
        """The result is the plan's problems. A row that has one is left as it was."""
        problems, attributes = list(plan.problems), tellable(self._scheduler.config.setting)
        if not plan.readable:
            return problems
        if fault := cut_short(plan, list(self._listed), self._tasks.find, attributes):
            return [*problems, f"{self._scheduler.config.plan}: {fault}"]
        before, self._listed = self._listed, {}
        for task in plan.tasks:
            if before.pop(task.id, None) == (fields := astuple(task)):
                self._listed[task.id] = fields
                continue
            row, record = PlanRow.of(task), self._tasks.find_alike(task.id)
            if record and (fault := misspelt(record, row)):
                problems.append(f"{self._scheduler.config.plan}: task {quoted(row.id)}: {fault}")
                plan.unusable.add(fold(row.id))
            else:
                self._listed[task.id] = fields
                self._follow_row(record, row, attributes)
        for id in before:
            if fold(id) in plan.unusable:
                self._listed[id] = ()
            elif (record := self._tasks.find(id)).plan == "listed" and not record.released:
                record.plan = "dropped"
                self._context.log.info("task %s has left the plan, and keeps what it holds", id)
                self._scheduler.stop(record, "")
        return problems

    def _follow_row(self, record: TaskRecord | None, row: PlanRow, attributes: Collection[str]) -> None:
        action = action_for(record, row, attributes, from_plan=True)
        if record is None:
            record = self._tasks.create(row)
        elif action is None and (record.released or record.plan_row):  # the task stays as `request` left it
            if (record.plan, record.plan_row) != ("listed", row):
                record.plan, record.plan_row = "listed", row
                self._scheduler.save(record)
            return
        elif action is None and record.plan == "listed" and record.task == row:
            return
        if action == "resume" and record.plan_row:
            row = record.task
        else:
            record.plan_row = None
        record.plan = "listed"
        self._apply(record, row, action, attributes)

    def _apply(
        self,
        record: TaskRecord | None,
        row: PlanRow,
        action: Action | None,
        attributes: Collection[str],
        retry: bool = False,
        rehearsal: str | None = None,
    ) -> None:
        scheduler = self._scheduler
        record = record or self._tasks.create(row, rehearsal)
        old = record.task
        record.task = replace(row, deadline=old.deadline) if same_wall_time(old, row) else row
        if action in ("add", "restart") or old.until != row.until:
            record.end_with_loan(self._context.clock(), self._context.coalition.zone)
        if loosely(old.together) != loosely(row.together):
            self._tasks.relink(row.id, old.together, row.together)
            scheduler.linked.review_soon(old.together)
        if action == "restart":
            self._restart(record)
        elif action == "amend":
            self._amend(record, old, differences(old, row, attributes), attributes)
        elif action == "resume":
            record.new_round()
        elif action is None and retry and record.shortfall and record.finished is not None:
            record.new_round(new_terms=True)
        elif action is None:
            if record.task != old or record.plan:
                scheduler.save(record)
            return
        scheduler.seek(record)

    def _restart(self, record: TaskRecord) -> None:
        for holding in record.holdings:
            holding.former, holding.counts = True, False
        record.released, record.submitted = False, self._tasks.next_moment()
        record.events, record.supplied = [], {}
        record.revision += 1
        record.new_round(new_terms=True)

    def _amend(
        self,
        record: TaskRecord,
        old: PlanRow,
        changed: dict[str, tuple[object, object]],
        attributes: Collection[str],
    ) -> None:
        scheduler = self._scheduler
        record.note(self._context.clock(), f"changed: {describe_differences(changed)}")
        new_terms = any(name in ("resource", "until") or name in attributes for name in changed)
        if new_terms:
            record.revision += 1
            record.supplied = {name: value for name, value in record.supplied.items() if name not in changed}
        scheduler.interrupt(record, new_terms)
        for holding in list(record.holdings):
            if new_terms:
                self._check_terms(record, holding)
            if "deadline" in changed:
                holding.late = scheduler.chooser.is_late(record, holding.provider)
            if "priority" in changed:
                scheduler.asks.rerank(record, holding)
                scheduler.notifier.tell(record, holding.provider)
        record.new_round(new_terms or ("benefit" in changed and scheduler.config.setting.abstain))
        if new_terms:
            scheduler.places.set(record, {})

    def _check_terms(self, record: TaskRecord, holding: Holding) -> None:
        """Compare the task with the terms on which the holding was decided."""
        if holding.former or holding.returning:
            return
        scheduler, task = self._scheduler, record.task
        dialogue = scheduler.negotiator.dialogue(holding.dialogue)
        request, told, facts = transcript.request_of(dialogue), transcript.told(dialogue), record.facts
        moved = [
            name
            for name in tellable(scheduler.config.setting)
            if name in told and loosely(told[name]) != loosely(facts.get(name))
        ]
        same_resource = fold(request.resource) == fold(task.resource)
        outdated = bool(moved) or request.until != task.until
        days = [name for name in date_attributes(self._context.coalition) if name in told]
        if holding.lent and outdated:
            inside = all(within(told[name], request.until, facts.get(name), task.until) for name in days)
            # Without a date we can't tell which fact it is lent by, so it serves until it is back.
            holding.counts = same_resource and (inside if days else holding.undecided > 0)
        else:
            holding.counts = same_resource
        out = holding.lent and holding.fixed > holding.returned
        holding.apart = out and any(_gap(request.until or told[name], facts.get(name)) for name in days)
        # The provider's rules may have changed, and may now turn on a fact that it didn't ask for.
        before = dialogue.note.need.facts
        edited = any(loosely(before.get(name)) != loosely(value) for name, value in task.facts.items())
        holding.review = (
            same_resource
            and (outdated or edited)
            and holding.full
            and holding.undecided > 0
            and not holding.apart
        )
        if holding.review:
            scheduler.asks.drop(record, holding)
        elif outdated or not same_resource:
            scheduler.holdings.lower(record, holding, holding.loose)


def _gap(last: object, new_first: object) -> bool:
    """Whether a day or more lies between the two. Either may be blank, or from before it had to be a date."""
    try:
        return (date.fromisoformat(str(new_first)) - date.fromisoformat(str(last))).days > 1
    except ValueError:
        return False
