// SPDX-License-Identifier: GPL-2.0-only
//! transport.h on iceoryx2: its inter-process service, with the ports that take no locks.
//! Every limit is the least that the scenario needs, since its loops grow with them.

mod calls;

use core::ffi::{c_int, c_uint};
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
const PATTERN_CALL: c_uint = 2;

fn line_alignment() -> Alignment {
    Alignment::new(64).expect("a power of two")
}

#[repr(C)]
pub struct Parcel {
    data: *mut u8,
    size: usize,
    handle: c_int,
}

impl Parcel {
    fn of(bytes: &[u8], size: Option<usize>) -> Self {
        Self {
            data: bytes.as_ptr().cast_mut(),
            size: size.unwrap_or(bytes.len()),
            handle: 0,
        }
    }
}

#[repr(C)]
pub struct Wiring {
    least: usize,
    most: usize,
    depth: usize,
    run: c_int,
    port: c_int,
    input: c_int,
    output: c_int,
    pattern: c_uint,
    subscribers: c_uint,
    blocking: bool,
}

impl Wiring {
    fn name(&self, number: c_int) -> Outcome<ServiceName> {
        let name = format!("poolmem-bench/{}/{number}", self.run);
        Ok(ServiceName::new(&name)?)
    }

    /// Spares reading a sample's header, which is another cache line, as a fixed type would.
    fn only_size(&self) -> Option<usize> {
        (self.least == self.most).then_some(self.most)
    }
}

struct Queue {
    samples: publish_subscribe::PortFactory<Ipc, [u8], ()>,
    events: Option<event::PortFactory<Ipc>>,
}

impl Queue {
    fn open(node: &Node<Ipc>, wiring: &Wiring, number: c_int) -> Outcome<Self> {
        let name = wiring.name(number)?;
        let samples = node
            .service_builder(&name)
            .publish_subscribe::<[u8]>()
            .payload_alignment(line_alignment())
            .max_publishers(1)
            .max_subscribers(wiring.subscribers as usize)
            .max_nodes(wiring.subscribers as usize + 1)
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
    subscribers: usize,
}

impl Sender {
    fn new(queue: Queue, wiring: &Wiring) -> Outcome<Self> {
        let publisher = queue
            .samples
            .publisher_builder()
            .initial_max_slice_len(wiring.most)
            .max_loaned_samples(1)
            .backpressure_strategy(BackpressureStrategy::RetryUntilDelivered)
            .create()?;
        let notifier = queue.events.map(|it| it.notifier_builder().create());
        Ok(Self {
            loan: None,
            publisher,
            notifier: notifier.transpose()?,
            subscribers: wiring.subscribers as usize,
        })
    }

    fn get(&mut self, size: usize) -> &mut [MaybeUninit<u8>] {
        let loan = self.publisher.loan_slice_uninit(size).expect("no loan");
        self.loan.insert(loan).payload_mut()
    }

    fn send(&mut self) {
        let loan = self.loan.take().expect("only a loan can be sent");

        // SAFETY: the receiver reads only the bytes that the caller has written.
        let receivers = unsafe { loan.assume_init() }.send().expect("cannot send");
        assert_eq!(receivers, self.subscribers);
        if let Some(notifier) = &self.notifier {
            notifier.notify().expect("cannot notify");
        }
    }
}

struct Receiver {
    sample: Option<Sample<Ipc, [u8], ()>>,
    subscriber: Subscriber<Ipc, [u8], ()>,
    listener: Option<Listener<Ipc>>,
    only_size: Option<usize>,
}

impl Receiver {
    fn new(queue: Queue, wiring: &Wiring) -> Outcome<Self> {
        let listener = queue.events.map(|it| it.listener_builder().create());
        Ok(Self {
            sample: None,
            subscriber: queue.samples.subscriber_builder().create()?,
            listener: listener.transpose()?,
            only_size: wiring.only_size(),
        })
    }

    fn receive(&mut self) -> Parcel {
        let sample = loop {
            if let Some(sample) = self.subscriber.receive().expect("cannot receive") {
                break sample;
            }
            if let Some(listener) = &self.listener {
                listener.blocking_wait(|_| ()).expect("cannot wait");
            }
        };
        Parcel::of(self.sample.insert(sample).payload(), self.only_size)
    }
}

enum Role {
    Queues(Option<Sender>, Option<Receiver>),
    Caller(calls::Caller),
    Server(calls::Server),
}

impl Role {
    fn new(node: &Node<Ipc>, wiring: &Wiring) -> Outcome<Self> {
        if wiring.pattern == PATTERN_CALL {
            return Ok(match wiring.port {
                0 => Self::Caller(calls::Caller::new(node, wiring)?),
                _ => Self::Server(calls::Server::new(node, wiring)?),
            });
        }
        let open = |number| Queue::open(node, wiring, number);
        let sender = match wiring.output {
            NO_QUEUE => None,
            number => Some(Sender::new(open(number)?, wiring)?),
        };
        let receiver = match wiring.input {
            NO_QUEUE => None,
            number => Some(Receiver::new(open(number)?, wiring)?),
        };
        Ok(Self::Queues(sender, receiver))
    }
}

#[repr(align(128))]
pub struct Port {
    role: Role,
    _node: Node<Ipc>,
}

impl Port {
    fn new(wiring: &Wiring) -> Outcome<Self> {
        // Each receive scans one of these buffers, which by default have room for 128 dead peers.
        let mut config = Config::default();
        let defaults = &mut config.defaults.publish_subscribe;
        defaults.subscriber_expired_connection_buffer = 1;
        let defaults = &mut config.defaults.request_response;
        defaults.client_expired_connection_buffer = 1;
        defaults.server_expired_connection_buffer = 1;

        let node = NodeBuilder::new()
            .config(&config)
            .signal_handling_mode(SignalHandlingMode::Disabled)
            .create::<Ipc>()?;
        Ok(Self {
            role: Role::new(&node, wiring)?,
            _node: node,
        })
    }
}

/// It has no call that moves several samples.
#[unsafe(export_name = "transport_batch")]
pub static BATCH: usize = 1;

#[unsafe(no_mangle)]
pub extern "C" fn transport_prepare(_ports: c_uint) {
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
    let bytes = match &mut port.role {
        Role::Queues(sender, _) => sender.as_mut().expect("no queue").get(size),
        Role::Caller(caller) => caller.get(size),
        Role::Server(server) => server.get(size),
    };
    parcel.write(Parcel {
        data: bytes.as_mut_ptr().cast(),
        size,
        handle: 0,
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn transport_send(port: &mut Port, _parcels: *const Parcel, _count: usize) {
    match &mut port.role {
        Role::Queues(sender, _) => sender.as_mut().expect("no queue").send(),
        Role::Caller(caller) => caller.send(),
        Role::Server(server) => server.send(),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn transport_receive(
    port: &mut Port,
    parcel: &mut MaybeUninit<Parcel>,
    _count: usize,
) -> usize {
    parcel.write(match &mut port.role {
        Role::Queues(_, receiver) => receiver.as_mut().expect("no queue").receive(),
        Role::Caller(caller) => caller.receive(),
        Role::Server(server) => server.receive(),
    });
    1
}

#[unsafe(no_mangle)]
pub extern "C" fn transport_release(port: &mut Port, _parcel: *const Parcel) {
    match &mut port.role {
        Role::Queues(_, receiver) => receiver.as_mut().expect("no queue").sample = None,
        Role::Caller(caller) => caller.release(),
        Role::Server(_) => {}
    }
}
