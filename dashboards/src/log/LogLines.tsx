import type { JSX } from "preact";
import type { Log, LogEvent } from "../api/types";
import type { SliceAnswer } from "../api/useSlice";
import { VirtualList, type ListProps } from "../grid/VirtualList";
import { excerpt, timeOfDay } from "../lib/format";
import { lookOf } from "../ui/looks";
import { Text } from "../ui/Text";
import { EventKind, isAlarming, kindOf } from "./EventKind";

const HEADINGS = ["Time", "Kind", "Source", "Message"];

interface Props extends Omit<ListProps, "label"> {
  log: SliceAnswer<Log, LogEvent>;
  highlight: string;
}

export function LogLines({ log, highlight, ...list }: Props): JSX.Element {
  function row(index: number): { cells: JSX.Element[]; look: string } | undefined {
    const event = log.at(index);
    if (!event) return undefined;
    const kind = kindOf(event);
    const cells = [
      timeOfDay(event.message_time),
      <EventKind of={event} />,
      event.subcomponent_name ?? event.message_source_name,
      <Text text={excerpt(event.message, highlight)} highlight={highlight} />,
    ];
    return {
      cells: cells.map((cell) => <div role="gridcell">{cell}</div>),
      look: isAlarming(kind) ? lookOf(kind)[0] : "",
    };
  }
  return (
    <div class="log">
      <VirtualList
        {...list}
        label="Events"
        header={HEADINGS.map((heading) => (
          <div role="columnheader">{heading}</div>
        ))}
        headerHeight={32}
        row={row}
        onShow={log.show}
      />
    </div>
  );
}
