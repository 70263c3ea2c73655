// SPDX-License-Identifier: GPL-2.0-only
//! transport.h on iceoryx2: its inter-process service, with the ports that take no locks.
//! Every limit is the least that the scenario needs, since its loops grow with them.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use std::error::Error;

use iceoryx2::port::listener::Listener;
use iceoryx2::port::notifier::Notifier;
use iceoryx2::port::publisher::Publisher;
use iceoryx2::port::subscriber::Subscriber;
use iceoryx2::prelude::*;
use iceoryx2::sample::Sample;
use iceoryx2::sample_mut_uninit::SampleMutUninit;
use iceoryx2::service::port_factory::{event, publish_subscribe};

type Ipc = ipc::Service;
type Outcome<T> = Result<T, Box<dyn Error>>;

const NO_QUEUE: c_int = -1;
const CACHE_LINE: usize = 64;

#[repr(C)]
pub struct Parcel {
    data: *mut u8,
    size: usize,
    handle: c_int,
}

#[repr(C)]
pub struct Wiring {
    least: usize,
    most: usize,
    depth: usize,
    run: c_int,
    party: c_int,
    input: c_int,
    output: c_int,
    blocking: bool,
}

struct Queue {
    samples: publish_subscribe::PortFactory<Ipc, [u8], ()>,
    events: Option<event::PortFactory<Ipc>>,
}

impl Queue {
    fn open(node: &Node<Ipc>, wiring: &Wiring, number: c_int) -> Outcome<Self> {
        let name = ServiceName::new(&format!("poolmem-bench/{}/{number}", wiring.run))?;
        let samples = node
            .service_builder(&name)
            .publish_subscribe::<[u8]>()
            .payload_alignment(Alignment::new(CACHE_LINE).ok_or("bad alignment")?)
            .max_publishers(1)
            .max_subscribers(1)
            .history_size(0)
            .subscriber_max_buffer_size(wiring.depth)
            .subscriber_max_borrowed_samples(1)
            .enable_safe_overflow(false)
            .open_or_create()?;
        let events = wiring.blocking.then(|| {
            node.service_builder(&name)
                .event()
                .max_notifiers(1)
                .max_listeners(1)
                .event_id_max_value(1)
                .open_or_create()
        });
        Ok(Self {
            samples,
            events: events.transpose()?,
        })
    }
}

struct Sender {
    loan: Option<SampleMutUninit<Ipc, [MaybeUninit<u8>], ()>>,
    publisher: Publisher<Ipc, [u8], ()>,
    notifier: Option<Notifier<Ipc>>,
}

impl Sender {
    fn new(queue: Queue, largest: usize) -> Outcome<Self> {
        let publisher = queue
            .samples
            .publisher_builder()
            .initial_max_slice_len(largest)
            .max_loaned_samples(1)
            .backpressure_strategy(BackpressureStrategy::RetryUntilDelivered)
            .create()?;
        let notifier = queue.events.map(|it| it.notifier_builder().create());
        Ok(Self {
            loan: None,
            publisher,
            notifier: notifier.transpose()?,
        })
    }
}

struct Receiver {
    sample: Option<Sample<Ipc, [u8], ()>>,
    subscriber: Subscriber<Ipc, [u8], ()>,
    listener: Option<Listener<Ipc>>,
    /// Spares reading the sample's header, which is another cache line, as a fixed type would.
    only_size: Option<usize>,
}

impl Receiver {
    fn new(queue: Queue, wiring: &Wiring) -> Outcome<Self> {
        let listener = queue.events.map(|it| it.listener_builder().create());
        Ok(Self {
            sample: None,
            subscriber: queue.samples.subscriber_builder().create()?,
            listener: listener.transpose()?,
            only_size: (wiring.least == wiring.most).then_some(wiring.most),
        })
    }
}

#[repr(align(128))]
pub struct Port {
    sender: Option<Sender>,
    receiver: Option<Receiver>,
    _node: Node<Ipc>,
}

impl Port {
    fn new(wiring: &Wiring) -> Outcome<Self> {
        // Each receive scans this buffer, and by default it has room for 128 dead publishers.
        let mut config = Config::default();
        let defaults = &mut config.defaults.publish_subscribe;
        defaults.subscriber_expired_connection_buffer = 1;

        let node = NodeBuilder::new()
            .config(&config)
            .signal_handling_mode(SignalHandlingMode::Disabled)
            .create::<Ipc>()?;
        let open = |number| Queue::open(&node, wiring, number);
        let sender = match wiring.output {
            NO_QUEUE => None,
            number => Some(Sender::new(open(number)?, wiring.most)?),
        };
        let receiver = match wiring.input {
            NO_QUEUE => None,
            number => Some(Receiver::new(open(number)?, wiring)?),
        };
        Ok(Self {
            sender,
            receiver,
            _node: node,
        })
    }

    fn sender(&mut self) -> &mut Sender {
        self.sender.as_mut().expect("no queue to send to")
    }

    fn receiver(&mut self) -> &mut Receiver {
        self.receiver.as_mut().expect("no queue to receive from")
    }
}

/// It has no call that moves several samples.
#[unsafe(export_name = "transport_batch")]
pub static BATCH: usize = 1;

#[unsafe(no_mangle)]
pub extern "C" fn transport_prepare() {
    set_log_level(LogLevel::Error);
}

#[unsafe(no_mangle)]
pub extern "C" fn transport_join(wiring: &Wiring) -> Box<Port> {
    Box::new(Port::new(wiring).expect("cannot join"))
}

#[unsafe(no_mangle)]
pub extern "C" fn transport_leave(_port: Box<Port>) {}

#[unsafe(no_mangle)]
pub extern "C" fn transport_get(port: &mut Port, parcel: &mut MaybeUninit<Parcel>, size: usize) {
    let sender = port.sender();
    let loan = sender.publisher.loan_slice_uninit(size).expect("no loan");
    let data = sender.loan.insert(loan).payload_mut().as_mut_ptr().cast();

    parcel.write(Parcel {
        data,
        size,
        handle: 0,
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn transport_send(port: &mut Port, _parcels: *const Parcel, _count: usize) {
    let sender = port.sender();
    let loan = sender.loan.take().expect("only a loan can be sent");

    // SAFETY: the receiver reads only the bytes that the caller has written.
    let receivers = unsafe { loan.assume_init() }.send().expect("cannot send");
    assert_eq!(receivers, 1);
    if let Some(notifier) = &sender.notifier {
        notifier.notify().expect("cannot notify");
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn transport_receive(
    port: &mut Port,
    parcel: &mut MaybeUninit<Parcel>,
    _count: usize,
) -> usize {
    let receiver = port.receiver();
    let sample = loop {
        if let Some(sample) = receiver.subscriber.receive().expect("cannot receive") {
            break sample;
        }
        if let Some(listener) = &receiver.listener {
            listener.blocking_wait(|_| ()).expect("cannot wait");
        }
    };

    parcel.write(Parcel {
        data: sample.as_ptr().cast_mut(),
        size: receiver.only_size.unwrap_or_else(|| sample.len()),
        handle: 0,
    });
    receiver.sample = Some(sample);
    1
}

#[unsafe(no_mangle)]
pub extern "C" fn transport_release(port: &mut Port, _parcel: *const Parcel) {
    port.receiver().sample = None;
}
